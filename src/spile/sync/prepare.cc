#include "spile/sync/prepare.h"

#include "spile/core/credentials.h"
#include "spile/strategy/chooser.h"
#include "spile/sync/mask_change.h"
#include "spile/table/erasure_record.h"
#include "spile/table/lost_files.h"
#include "spile/table/open_table.h"
#include "spile/table/source_identity.h"
#include "spile/table/state_folder.h"

namespace spile {
namespace {

/// What an unfinished load has fetched cost quota, so it goes on as it began: whole if it was, and
/// without the columns that have come since.
Status KeepToUnfinishedLoad(PreparedRun& run) {
  SPILE_ASSIGN(const auto plan, SavedPlan(LoadStage(run.job, *run.table)));
  if (!plan || plan->base != run.table->position()) return {};
  if (plan->changes && !plan->changes->stepwise) run.options.full = true;
  Names kept = run.projection.columns;
  std::erase_if(kept, [&](const std::string& name) { return !Contains(plan->columns, name); });
  if (run.job.settings.columns.empty() && kept == plan->columns) run.projection.columns = kept;
  return {};
}

/// The records of a log are to be summed, so no other kind of row may join them.
Status CheckLogStaysApart(const PreparedRun& run, const Drift& drift) {
  const Bookmarks& bookmarks = run.position.bookmarks;
  const bool holds_log = drift.before.appends && bookmarks.contains(kChangesBookmark) &&
                         run.projection.capabilities().change_log;
  if (run.job.settings.write != Write::kAppend || run.table->rows() == 0 || bookmarks.empty() ||
      holds_log == WritesLog(run.job.settings, run.projection)) {
    return {};
  }
  return Fail(ErrorKind::kData,
              "`mode: changes` with `write: append` makes a log of changes, in whose sums other "
              "rows would count twice; undo that change, or start a table of another name");
}

Result<const WriteMode*> ChooseWriteMode(const PreparedRun& run, const Drift& drift,
                                         bool rebuilds) {
  const TableSettings& settings = run.job.settings;
  if (WritesLog(settings, run.projection)) {
    // A feed repeats nothing, and two equal differences are two changes.
    if (!run.extent.whole) return write_modes::kAppend;
    if (run.table->rows() > 0) {
      return Fail(ErrorKind::kData,
                  "it is a log of changes, in whose sums a new initial load ({}) would count every "
                  "row twice; start a table of another name, or keep its old `columns`",
                  run.extent.why);
    }
  }
  if (settings.write == Write::kAppend) return write_modes::kAppendVersions;
  // Keys under other masks do not match, so no stored row can be told to have vanished.
  if (drift.remasks_key && !drift.remasks_in_place) return write_modes::kReplace;
  if (run.projection.key().empty() && !drift.before.appends) return write_modes::kReplace;
  const bool merges = NeedsMerge(settings) && !rebuilds && !run.projection.key().empty();
  return merges ? write_modes::kMerge : write_modes::kRebuild;
}

}  // namespace

Result<PreparedRun> Prepare(const TableJob& job, const RunOptions& options, const Context& context,
                            const std::shared_ptr<SourceObject>& open) {
  PreparedRun run{job, options, ChooseStrategy(job.settings)};
  SPILE_ASSIGN(run.table, OpenCurrent(job, context));
  SPILE_TRY(run.table->CheckWritable());
  SPILE_TRY(CheckOrSalvage(job, options, run.kind.keeps_position, *run.table, context));
  SPILE_ASSIGN(const auto stored, Position::FromJson(run.table->position()));
  run.position = stored.value_or(Position{});

  SPILE_ASSIGN(run.projection, OpenProjection(job.settings, *job.source, context, open));
  SPILE_TRY(LeaveOutErased(job, options.full, run.position, run.projection, context));
  if (run.costs_quota()) SPILE_TRY(KeepToUnfinishedLoad(run));
  SPILE_ASSIGN(run.strategy, run.kind.make(job, run.projection, context));
  SPILE_ASSIGN(run.extent, run.strategy->Choose(*run.table, run.position, run.options));

  SPILE_ASSIGN(const Drift drift,
               FindDrift(job, run.projection, *run.table, run.position, context));
  SPILE_TRY(CheckLogStaysApart(run, drift));
  SPILE_TRY(RecordMasks(run));
  run.remasks_in_place = drift.remasks_in_place;
  SPILE_ASSIGN(const bool rebuilds, DecideShape(drift, run));
  SPILE_ASSIGN(run.write_mode, ChooseWriteMode(run, drift, rebuilds));

  const SourceIdentity before = std::exchange(run.position.source, IdentityOf(job, run.projection));
  run.moved = !before.system.empty() && !Conceals(before.system, run.position.source.system);
  if (!run.moved && run.position.source.system_id.empty())
    run.position.source.system_id = before.system_id;
  if (run.extent.whole) {
    run.position.bookmarks.clear();
    run.position.awaiting_backfill.clear();
  }
  if (drift.before.keeps_deleted && !job.settings.KeepsHistory()) {
    // Earlier comparisons passed over the rows that the source no longer has.
    run.position.coverage.ForgetDigests();
    run.position.coverage.ForgetComparisons();
    run.position.deletes_checked_at = run.position.swept_at = std::nullopt;
  }
  run.changes = run.strategy->ChangesToRead(run.extent, run.position);
  return run;
}

}  // namespace spile
