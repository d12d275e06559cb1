#pragma once

#include <memory>

#include "spile/commit/pending_write.h"
#include "spile/limits/file_lock.h"
#include "spile/reconcile/corrections.h"
#include "spile/sync/prepare.h"
#include "spile/sync/run.h"

// The steps of a run after `Prepare`, in the order in which `run.cc` takes them.
namespace spile {

struct BegunLoad {
  ReadPlan plan;
  bool resumed = false;
};

/// Takes up the table's unfinished load if it still holds, and otherwise plans a new one. That is
/// saved unless there is nothing to read.
Result<BegunLoad> ResumeOrPlan(const PreparedRun& run, const Context& context);

/// Waits until the budget has room for the load, and holds that memory.
Result<FileLock> Reserve(const PreparedRun& run, const ReadPlan& plan, const Context& context);

/// Reads, transforms and stages the rows that the stage lacks, and checks their total.
Result<Staged> Read(const PreparedRun& run, const ReadPlan& plan, const Context& context);

/// What changes between the end of the read and the commit.
struct LoadState {
  const ReadPlan& plan;
  const Staged& staged;
  Position next;
  std::unique_ptr<sql::Database> database;
  std::unique_ptr<Corrections> corrections;
  bool same_rows = false;  ///< The staged rows would replace just the same ones.
};

/// Works out the position that the staged rows reach.
Result<LoadState> Advance(const PreparedRun& run, const ReadPlan& plan, const Staged& staged);

/// Stages the changes that the read could not show.
Status Reconcile(const PreparedRun& run, LoadState& state, bool reconciled, const Context& context);

/// Records in the position a checksum of the rows that the next run will read again, and finds out
/// whether a reload has changed nothing.
Status TakeChecksum(const PreparedRun& run, LoadState& state, const Context& context);

/// Compares the staged rows with the table, by the run's write mode.
Result<std::unique_ptr<PendingWrite>> PlanWrite(const PreparedRun& run, const LoadState& state,
                                                const Context& context);

/// Fails with `kMassDelete` if the table would lose too many rows, unless the user allows that.
Status CheckGuards(const PreparedRun& run, const LoadState& state, const PendingWrite& write,
                   const Context& context);

/// Commits the `_deleted` table and the children, and then the rows with their position.
Result<SyncReport> CommitWrite(const PreparedRun& run, LoadState& state, PendingWrite& write,
                               const Context& context);

}  // namespace spile
