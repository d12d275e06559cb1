#include "spile/sync/run.h"

#include "spile/sync/mask_change.h"
#include "spile/sync/saved_load.h"
#include "spile/sync/steps.h"
#include "spile/table/state_folder.h"

namespace spile {
namespace {

Result<SyncReport> ReadAndCommit(const PreparedRun& run, const ReadPlan& plan, bool reconciled,
                                 const Context& context) {
  SPILE_ASSIGN(const FileLock memory, Reserve(run, plan, context));
  SPILE_ASSIGN(const Staged staged, Read(run, plan, context));
  SPILE_ASSIGN(LoadState load, Advance(run, plan, staged));
  SPILE_TRY(Reconcile(run, load, reconciled, context));
  SPILE_TRY(TakeChecksum(run, load, context));
  SPILE_ASSIGN(const auto write, PlanWrite(run, load, context));
  SPILE_TRY(CheckGuards(run, load, *write, context));
  return CommitWrite(run, load, *write, context);
}

}  // namespace

Result<SyncReport> SyncTable(const TableJob& job, RunOptions options, const Context& context) {
  SPILE_ASSIGN(const FileLock lock, LockTable(job));
  SyncReport total;
  bool reconciled = false;
  for (std::shared_ptr<SourceObject> object;;) {
    SPILE_ASSIGN(const PreparedRun run, PrepareLoad(job, options, context, object));
    object = run.projection.object;
    SPILE_ASSIGN(const BegunLoad begun, ResumeOrPlan(run, context));
    SPILE_ASSIGN(const SyncReport step, FinishLoad(run, begun.plan, reconciled, context));
    total.Add(step);
    if (begun.plan.HasMore()) continue;
    // A resumed load is as old as its plan, so what has changed since is still to be read.
    if (!begun.resumed || !run.kind.keeps_position || run.costs_quota()) return total;
    options.full = false;
    reconciled = !run.extent.whole;
  }
}

Result<SyncReport> FinishLoad(const PreparedRun& run, const ReadPlan& plan, bool reconciled,
                              const Context& context) {
  const Stage stage = LoadStage(run.job, *run.table);
  SPILE_ASSIGN(const bool was_read, run.costs_quota() ? IsRead(run, plan, stage) : false);
  auto report = ReadAndCommit(run, plan, reconciled, context);
  // If this fails, the next run sees that the plan is spent, or fails as this one did.
  std::ignore = report ? stage.Forget() : SettleFailedLoad(run, report.error(), was_read);
  if (!report && report.error().kind == ErrorKind::kTryLater && run.costs_quota()) {
    report.error().message += ". All that was fetched is kept for the next run";
  }
  if (report && run.position.former_masks) {
    SPILE_ASSIGN(const auto version, RemoveFormerValues(run.job, context));
    report->version = version.value_or(report->version);
  }
  return report;
}

void SyncReport::Add(const SyncReport& later) {
  if (how.empty()) how = later.how;
  read += later.read;
  inserted += later.inserted;
  updated += later.updated;
  deleted += later.deleted;
  rescued += later.rescued;
  compared += later.compared;
  missed += later.missed;
  version = later.version;
}

}  // namespace spile
