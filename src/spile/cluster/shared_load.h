#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spile/cluster/shared_stage.h"
#include "spile/sync/run.h"
#include "spile/table/table_settings.h"

// The three steps of one table's run, for separate processes. `host` is the destination in whose
// folder for the table the load is staged: the table's own, or another that is made of files.
namespace spile::cluster {

struct SharedLoad {
  LoadId id = 0;
  std::vector<int64_t> unread;  ///< The slices that are still to be read, counted through the plan.
  int64_t slices = 0;
  std::optional<int64_t> rows;

  /// Unless empty, the load is not shared, and this says why one process must read it.
  std::string why_alone;
};

/// Carries on the table's shared load if it still holds, and otherwise plans one, for the
/// workers of `assignment_id`. Reads no rows.
Result<SharedLoad> PlanShared(const TableJob& job, const RunOptions& options, Destination& host,
                              const std::string& assignment_id, const Context& context);

struct WorkReport {
  int64_t slices = 0;  ///< That this attempt read.
  int64_t rows = 0;
};

/// Reads those of `slices` that no attempt has finished. Needs no destination of `job`. `open` is
/// as for `OpenProjection`.
Result<WorkReport> WorkOnShared(const TableJob& job, const SharedStage& shared, LoadId load,
                                const std::vector<int64_t>& slices, const Context& context,
                                const std::shared_ptr<SourceObject>& open = nullptr);

/// Makes the winning attempts the table's own unfinished load, and finishes that as a run would.
/// Fails with `kTryLater` while a slice is unread. Changes nothing if it has succeeded before.
Result<SyncReport> CommitShared(const TableJob& job, const RunOptions& options, Destination& host,
                                LoadId load, const Context& context);

/// The stage of a table in `host`.
Result<SharedStage> OpenSharedStage(Destination& host, const TableName& table,
                                    const Context& context);

}  // namespace spile::cluster
