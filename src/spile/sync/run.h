#pragma once

#include <cstdint>
#include <string>

#include "spile/table/table_settings.h"

namespace spile {

struct PreparedRun;
struct ReadPlan;

struct SyncReport {
  std::string how;  ///< "full", "incremental" or "changes".
  int64_t read = 0;
  int64_t inserted = 0;
  int64_t updated = 0;
  int64_t deleted = 0;
  int64_t rescued = 0;  ///< Values, not rows.
  int64_t version = 0;
  int64_t compared = 0;  ///< Rows that were compared with the source by value.
  int64_t missed = 0;    ///< Changes that only this comparison found.

  /// Adds a later commit of the same run.
  void Add(const SyncReport& later);
};

/// Brings one table up to date, resuming an unfinished load. That is one commit, or one for each
/// step that the source plans, and one more for what changed while a load was paused. Fails with
/// `kTryLater` while another run has the table, or when a quota is spent.
Result<SyncReport> SyncTable(const TableJob& job, RunOptions options, const Context& context);

/// Reads what the table's `LoadStage` lacks of its `plan`, and commits. The caller has locked the
/// table. `reconciled` says that an earlier commit of the same run has looked for missed changes.
Result<SyncReport> FinishLoad(const PreparedRun& run, const ReadPlan& plan, bool reconciled,
                              const Context& context);

}  // namespace spile
