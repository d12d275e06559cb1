#include "spile/reconcile/sync.h"

#include <arrow/type.h>

#include "spile/commit/duplicates.h"
#include "spile/copy/children.h"
#include "spile/copy/load_plan.h"
#include "spile/copy/lost_files.h"
#include "spile/copy/staged_read.h"
#include "spile/copy/table_state.h"
#include "spile/copy/trial.h"
#include "spile/reconcile/deletes.h"

namespace spile {
namespace {

bool HasMore(const ReadPlan& plan) {
  return plan.changes && plan.selections.back().slices.back().more;
}

/// Stages the changes that the read could not show, then commits all with the new position.
Result<SyncReport> CommitLoad(const TableJob& job, const RunOptions& options, const Intent& intent,
                              const ReadPlan& plan, const Staged& staged, const Context& context) {
  const TableSettings& settings = job.settings;
  Table& table = *intent.table;
  const bool metered = intent.projection.metered();
  SPILE_ASSIGN(const auto planned, Position::FromJson(plan.outcome));
  Position position = planned.value();
  // These may have been edited since the plan was made, in ways that leave the rows the same.
  position.settings = intent.position.settings;
  position.retired = intent.position.retired;
  if (plan.changes) {
    if (!staged.position) return Fail(ErrorKind::kData, "the feed's position was lost; run again");
    position.marks[kChangesMark] = {*staged.position};
    if (settings.write == Write::kMerge && !metered) {
      position.deletes_checked_at = position.read_at;
    }
  }
  position.behind = HasMore(plan);
  if (position.behind) position.read_at = intent.position.read_at;
  Load load{.method = intent.method,
            .schema = intent.projection.StoredSchema(),
            .key = position.origin.key,
            .parts = staged.parts,
            .whole = intent.whole && !(plan.changes && plan.changes->as_log),
            .feed = plan.changes || metered,
            .sources = position.settings->sources,
            .stored = intent.stored,
            .deletes = settings.deletes,
            .allow_mass_delete = options.allow_mass_delete};
  if (staged.cut) SPILE_TRY(SettleTrial(settings, intent, load, position, context));
  SPILE_ASSIGN(const auto database, OpenWorkspace(job, load.schema->num_fields()));
  if (metered && (load.whole || load.method != Load::Method::kMerge)) {
    SPILE_ASSIGN(load.repeats,
                 KeysRepeat(*table.Staging(), load.parts, load.key, *database, context));
  } else if (load.whole && !staged.unique && !load.key.empty() && !load.parts.empty()) {
    SPILE_TRY(CheckUnique(*table.Staging(), load.parts, load.key, *database, context));
  }
  Mends mends(intent.projection, table.Staging());
  if (intent.watermarks && !intent.whole && !settings.KeepsHistory()) {
    SPILE_TRY(ReconcileKeys(job, options, intent, staged.parts, plan.outcome, mends, position,
                            *database, context));
    load.parts.append_range(mends.parts());
  }
  load.position = position.ToJson();
  load.before_commit = [&] {
    return CommitChildren(job, intent.projection, load, table, *database, context);
  };
  context.progress->Step("committing");
  if (intent.whole)
    SPILE_TRY(DropLostFiles(*job.destination, settings.name.Deleted(), *database, context));
  const auto applied = Apply(load, *job.destination, settings.name, table, *database, context);
  if (applied || applied.error().kind == ErrorKind::kOutcomeUnknown) mends.Release();
  if (!applied) return std::unexpected(applied.error());
  return SyncReport{intent.How(),      staged.rows + mends.fetched(),
                    applied->inserted, applied->updated,
                    applied->deleted,  staged.rescued,
                    applied->version};
}

/// After these, what was staged cannot be trusted or is of no use, so the next run starts over.
bool SpoilsLoad(const Error& error) {
  return error.kind == ErrorKind::kData || error.kind == ErrorKind::kUsage ||
         error.kind == ErrorKind::kConflict;
}

Result<ReadPlan> BeginLoad(const TableJob& job, const Intent& intent, const Context& context) {
  SPILE_TRY(AbandonLoad(job, *intent.table));
  SPILE_ASSIGN(ReadPlan plan, PlanLoad(job, intent, context));
  SPILE_TRY(LoadStage(job, *intent.table).SavePlan(plan.ToJson()));
  return plan;
}

SyncPreview WithinMaxRows(SyncPreview preview, const TableSettings& settings) {
  if (!settings.max_rows || (preview.rows && preview.rows < settings.max_rows)) return preview;
  preview.why =
      Format("`max_rows` makes it a trial of at most {} rows", Grouped(*settings.max_rows));
  if (preview.rows) preview.rows = settings.max_rows;
  preview.cost.reset();  // It was that of all rows.
  return preview;
}

}  // namespace

Result<SyncReport> FinishLoad(const TableJob& job, const RunOptions& options, const Intent& intent,
                              const ReadPlan& plan, const Context& context) {
  const Stage stage = LoadStage(job, *intent.table);
  SPILE_ASSIGN(const auto earlier, stage.AllParts());
  const auto staged =
      ReadToStage(intent.projection, plan, stage, job.source->Connections(), context);
  auto report = staged.and_then(
      [&](const Staged& rows) { return CommitLoad(job, options, intent, plan, rows, context); });
  // Neither failure matters: the next run sees that the plan is spent, or fails as this one did.
  if (report) std::ignore = stage.Forget();
  // Rows that cost quota get a second chance at their commit, perhaps with --allow-mass-delete.
  const bool spared = intent.projection.metered() && !(staged && staged->rows == RowsOf(earlier));
  if (!report && !spared && SpoilsLoad(report.error())) {
    std::ignore = AbandonLoad(job, *intent.table);
  }
  if (report && HasMore(plan)) context.progress->Note("committed up to " + *staged->position);
  return report;
}

Result<SyncReport> SyncTable(const TableJob& job, RunOptions options, const Context& context) {
  SPILE_ASSIGN(const FileLock lock, LockTable(job));
  SyncReport total;
  for (std::shared_ptr<SourceObject> object;;) {
    SPILE_ASSIGN(const Intent intent, Decide(job, options, context, object));
    object = intent.projection.object;
    for (const std::string& change : intent.schema_changes) context.progress->Note(change);
    SPILE_ASSIGN(const auto unfinished, Resumable(job, intent, LoadStage(job, *intent.table)));
    if (unfinished) context.progress->Note("resuming an unfinished load");
    const auto plan = unfinished ? *unfinished : BeginLoad(job, intent, context);
    auto step = plan.and_then(
        [&](const ReadPlan& begun) { return FinishLoad(job, options, intent, begun, context); });
    if (!step && step.error().kind == ErrorKind::kTryLater && intent.projection.metered()) {
      step.error().message += ". All that was fetched is kept for the next run";
    }
    if (!step) return step;
    total = {total.how.empty() ? step->how : total.how,
             total.read + step->read,
             total.inserted + step->inserted,
             total.updated + step->updated,
             total.deleted + step->deleted,
             total.rescued + step->rescued,
             step->version};
    if (HasMore(*plan)) continue;
    const bool follows = job.settings.mode != Mode::kFull && !intent.projection.metered();
    if (!unfinished || !follows) return total;
    // The load is as of its beginning, so what has changed since is still to be read.
    options.full = false;
    options.swept = !intent.whole;
  }
}

Result<SyncPreview> PreviewSync(const TableJob& job, const RunOptions& options,
                                const Context& context) {
  SPILE_ASSIGN(const Intent intent, Decide(job, options, context));
  const Projection& projection = intent.projection;
  SyncPreview preview{.how = intent.How(),
                      .interface = projection.description().interface,
                      .object = projection.description().name,
                      .why = intent.why,
                      .schema_changes = intent.schema_changes};
  const Stage stage = LoadStage(job, *intent.table);
  SPILE_ASSIGN(const auto plan, Resumable(job, intent, stage));
  if (plan) {
    SPILE_ASSIGN(const auto parts, stage.AllParts());
    preview.resumed_rows = Manifest{parts}.Rows();
  }
  if (intent.changes) preview.from = intent.changes->since.value_or("");
  if (projection.metered()) {
    Query query = projection.QueryFor();
    query.changes = intent.changes;
    SPILE_ASSIGN(preview.cost, projection.object->Estimate(query, context));
    preview.rows = preview.cost.transform([](const Cost& cost) { return cost.rows; });
  }
  if (intent.changes || projection.metered()) return WithinMaxRows(preview, job.settings);
  std::vector<Condition> conditions(1);
  if (!intent.whole) {
    preview.from = intent.watermarks->Describe(intent.position.marks);
    SPILE_ASSIGN(conditions, intent.watermarks->Changed(intent.position.marks, context));
  }
  preview.rows = 0;
  for (const Condition& condition : conditions) {
    SPILE_ASSIGN(const auto count,
                 projection.object->Count(projection.QueryFor(condition), context));
    preview.rows = count.transform([&](int64_t rows) { return *preview.rows + rows; });
    if (!count) break;
  }
  return WithinMaxRows(preview, job.settings);
}

}  // namespace spile
