#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "spile/copy/run_options.h"
#include "spile/copy/table_settings.h"

namespace spile {

struct Intent;
struct ReadPlan;

struct SyncReport {
  std::string how;  ///< "full", "incremental" or "changes".
  int64_t read = 0;
  int64_t inserted = 0;
  int64_t updated = 0;
  int64_t deleted = 0;
  int64_t rescued = 0;  ///< Values, not rows.
  int64_t version = 0;
};

/// Brings one table up to date, resuming an unfinished load. That is one commit, or one for each
/// step that a metered source plans, and one more for what changed while a load was paused. Fails
/// with `kTryLater` while another run has the table, or when a quota is spent.
Result<SyncReport> SyncTable(const TableJob& job, RunOptions options, const Context& context);

/// Reads what the table's `LoadStage` lacks of its `plan`, and commits. The caller has locked the
/// table.
Result<SyncReport> FinishLoad(const TableJob& job, const RunOptions& options, const Intent& intent,
                              const ReadPlan& plan, const Context& context);

/// What `SyncTable` would do.
struct SyncPreview {
  std::string how;
  std::string interface;
  std::string object;
  std::string from;  ///< The condition or position that the read starts from; empty for all rows.
  std::string why;   ///< Why a table that has a watermark or follows changes is read whole.
  std::optional<int64_t> rows;
  int64_t resumed_rows = 0;
  Names schema_changes;
  std::optional<Cost> cost;  ///< For a metered source.
};

/// Writes nothing and touches no subscription. Fails as `SyncTable` would before reading.
Result<SyncPreview> PreviewSync(const TableJob& job, const RunOptions& options,
                                const Context& context);

}  // namespace spile
