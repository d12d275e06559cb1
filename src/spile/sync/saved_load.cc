#include "spile/sync/saved_load.h"

#include <algorithm>

#include <arrow/type.h>

#include "spile/core/credentials.h"
#include "spile/mask/masked_object.h"
#include "spile/reconcile/range_schedule.h"
#include "spile/strategy/chooser.h"
#include "spile/sync/idle.h"
#include "spile/sync/same_rows.h"
#include "spile/table/drift.h"
#include "spile/table/erased_keys.h"
#include "spile/table/source_identity.h"
#include "spile/table/state_folder.h"

namespace spile {
namespace {

/// A table without a position never catches up with what changed during a pause in its load.
constexpr Micros kMaxPauseOfFullMode = 12 * kHour;

/// The source's lines of a definition.
std::string SourceDefinition(const TableJob& job, const Projection& projection) {
  const SourceIdentity source = IdentityOf(job, projection);
  Names lines = {source.system,
                 source.object,
                 source.filter,
                 Join(source.key, ","),
                 Join(projection.columns, ","),
                 projection.TableSchema()->ToString()};
  for (const auto& [column, mask] : MasksOf(*projection.object)) {
    lines.insert(lines.begin() + 1, Format("{} masked by {}", column, mask));
  }
  // These change values, even where the schema does not show it.
  const StoredSettings settings = SettingsOf(job, projection);
  for (const auto& [column, type] : settings.types) lines.push_back(column + " as " + type);
  if (!settings.language.empty()) lines.push_back("language " + settings.language);
  return Join(lines, "\n");
}

/// Everything that decides which rows a load stages, and in what shape.
std::string DefinitionOf(const PreparedRun& run) {
  const TableJob& job = run.job;
  return Join(Names{job.destination->Identity(), SourceDefinition(job, run.projection), run.How(),
                    Join(run.strategy->WatermarkNames(), ","),
                    Format("{} {} {} {}", std::to_underlying(job.settings.mode),
                           std::to_underlying(job.settings.write),
                           job.settings.overlap.value_or(-1), job.settings.object.to.value_or(-1))},
              "\n");
}

/// A definition fit for storing. It keeps its lines, since workers know only the source's.
std::string ConcealLines(const std::string& definition) {
  Names lines = Split(definition, '\n');
  for (std::string& line : lines) line = Conceal(line);
  return Join(lines, "\n");
}

bool HasLines(const ReadPlan& plan, const std::string& lines) {
  return std::ranges::contains_subrange(Split(plan.definition, '\n'), Split(lines, '\n'), Conceals);
}

/// Whether a load that the mass-delete guard stopped is what the user now allows. Access to the
/// rows may have been restored since, so a whole read must still match the source's count.
Result<bool> MassDeleteStands(const PreparedRun& run, const ReadPlan& plan,
                              const Context& context) {
  if (!run.options.allow_mass_delete) return false;
  const auto& then = plan.queries.empty() ? std::nullopt : plan.queries.front().count;
  if (!run.extent.whole || !then) return true;
  SPILE_ASSIGN(const auto now, run.projection.object->Count(run.projection.QueryFor(), context));
  // A table with a position catches up after the commit, so a few new rows do no harm.
  return run.kind.keeps_position ? now <= *then + *then / 100 : now == then;
}

/// Moves the clocks of `next` on to this run. Returns how far the source's may have been set back.
Micros AdvanceCoverage(const PreparedRun& run, Position& next, const Context& context) {
  // A host that takes over from another may be a little behind it.
  constexpr Micros kMaxStepBack = 5 * kMinute;
  const TableSettings& settings = run.job.settings;
  Coverage& coverage = next.coverage;
  if (run.extent.whole) coverage = {.spent = coverage.spent, .missed_at = coverage.missed_at};
  coverage.comparable = CanCompare(run.projection.description());
  const auto source_now = run.job.source->Clock();
  const bool went_back = source_now && *source_now + kMaxStepBack < coverage.source_clock;
  const Micros rewind = coverage.AdvanceClocks(
      *next.read_at, source_now, PresentPeriod(settings.sweep_every, run.table->rows(), coverage));
  // Another address may lead to a copy of the system, which has the same name.
  if ((went_back || run.moved) && !run.extent.whole && coverage.comparable &&
      run.table->rows() <= settings.large_rows) {
    context.progress->Note(Format("the source's {}, so all rows are compared",
                                  went_back ? "clock has gone back" : "address has changed"));
    coverage.urgency = Urgency::kAllNow;
  }
  return rewind;
}

/// The stored position, as of a read that begins now.
Position BeginPosition(const PreparedRun& run, const Context& context) {
  Position next = run.position;
  next.read_at = context.clock->Now();
  next.cut_at.reset();
  next.amounts = run.projection.Amounts();
  return next;
}

}  // namespace

Result<std::optional<ReadPlan>> PlanIfIdle(const PreparedRun& run, const Context& context) {
  if (run.extent.whole || !run.position.coverage.held) return std::nullopt;
  Position next = BeginPosition(run, context);
  // `PlanLoad` tells the user of what stands in the way.
  if (AdvanceCoverage(run, next, {.stop = context.stop}) > 0) return std::nullopt;
  SPILE_ASSIGN(const bool idle, IsIdle(run, next.coverage, context));
  if (!idle) return std::nullopt;
  if (!run.job.settings.KeepsHistory()) next.deletes_checked_at = next.read_at;
  return ReadPlan{.outcome = next.ToJson(), .idle = true};
}

Result<ReadPlan> PlanLoad(const PreparedRun& run, const Context& context) {
  context.progress->Step("planning");
  const Projection& projection = run.projection;
  Position next = BeginPosition(run, context);
  if (run.extent.whole) {
    next.deletes_checked_at = next.swept_at =
        run.job.settings.KeepsHistory() ? std::nullopt : next.read_at;
  }
  const Micros rewind = AdvanceCoverage(run, next, context);
  SPILE_ASSIGN(const ReadRequest request,
               run.strategy->Plan(run.extent, *run.table, run.position, rewind, context));
  next.coverage.urgency = std::max(next.coverage.urgency, request.urgency);
  // No watermark shows which rows another program has changed.
  if (request.voids_comparisons || run.table->edited()) next.coverage.ForgetComparisons();
  if (!request.bookmarks.empty()) next.bookmarks = request.bookmarks;
  if (projection.erased) projection.erased->RemoveFrom(next, projection.key());
  ReadPlan plan{.definition = ConcealLines(DefinitionOf(run)),
                .outcome = next.ToJson(),
                .base = run.table->position(),
                .table_version = run.table->version(),
                .changes = run.changes,
                .columns = projection.columns,
                .max_rows = run.job.settings.max_rows,
                .checksums = MayKeepRows(run)};
  if (plan.max_rows) {
    // A trial is neither counted nor divided, since either costs in proportion to the whole table.
    SPILE_ASSIGN(plan.queries.emplace_back().slices,
                 projection.object->Plan(projection.QueryFor(), *plan.max_rows, 1, context));
  } else {
    for (const Condition& condition : request.conditions) plan.queries.push_back({condition});
    SPILE_TRY(
        PlanQueries(projection, plan.queries, run.changes, run.job.source->Connections(), context));
  }
  if (run.extent.whole && run.kind.keeps_position && !run.changes &&
      projection.capabilities().digests) {
    plan.digest_rows = RowsPerRange(run.job.settings, projection.capabilities(),
                                    plan.queries.front().count.value_or(run.table->rows()));
  }
  return plan;
}

Result<bool> PausedTooLong(const TableSettings& settings, const Stage& stage,
                           const Context& context) {
  SPILE_ASSIGN(const Micros active, stage.LastActive());
  return !ChooseStrategy(settings).keeps_position &&
         context.clock->Now() - active > kMaxPauseOfFullMode;
}

Result<std::optional<ReadPlan>> Resumable(const PreparedRun& run, const Stage& stage,
                                          const Context& context) {
  SPILE_ASSIGN(auto plan, SavedPlan(stage));
  if (!plan || !HasLines(*plan, DefinitionOf(run)) || plan->base != run.table->position() ||
      plan->max_rows != run.job.settings.max_rows) {
    return std::nullopt;
  }
  if (run.costs_quota()) return plan;
  SPILE_ASSIGN(const bool stale, PausedTooLong(run.job.settings, stage, context));
  if (stale) return std::nullopt;
  SPILE_ASSIGN(const bool stands, plan->mass_delete ? MassDeleteStands(run, *plan, context) : true);
  return stands ? plan : std::nullopt;
}

Result<bool> IsRead(const PreparedRun& run, const ReadPlan& plan, const Stage& stage) {
  for (const SliceTask& task : SliceTasks(run.projection, plan)) {
    SPILE_ASSIGN(const Manifest manifest, stage.Peek(task.name));
    if (!manifest.progress.done) return false;
  }
  return true;
}

Result<Projection> AsPlanned(const TableJob& job, Projection projection, const ReadPlan& plan) {
  projection.columns = plan.columns;
  if (SelectColumns(projection.description().columns, plan.columns) &&
      HasLines(plan, SourceDefinition(job, projection))) {
    return projection;
  }
  return Fail(ErrorKind::kData,
              "{} at {} is not as it was planned; see that the project's references have the same "
              "values on every machine, and plan again",
              projection.description().name, job.source->Identity());
}

Status AbandonLoad(const TableJob& job, const Table& table) {
  const Stage stage = LoadStage(job, table);
  SPILE_ASSIGN(const auto plan, SavedPlan(stage));
  // After any commit the parts may be the table's own, so they are left to vacuum.
  return plan && plan->table_version == table.version() ? stage.Discard() : stage.Forget();
}

Status SettleFailedLoad(const PreparedRun& run, const Error& error, bool was_read) {
  if (error.kind == ErrorKind::kMassDelete && !run.costs_quota()) {
    const Stage stage = LoadStage(run.job, *run.table);
    SPILE_ASSIGN(auto plan, SavedPlan(stage));
    if (!plan) return {};
    plan->mass_delete = true;
    return stage.SavePlan(plan->ToJson());
  }
  const bool unusable = error.kind == ErrorKind::kData || error.kind == ErrorKind::kUsage ||
                        error.kind == ErrorKind::kMassDelete;
  // Rows that cost quota get a second chance at their commit.
  return unusable && (was_read || !run.costs_quota()) ? AbandonLoad(run.job, *run.table) : Status();
}

}  // namespace spile
