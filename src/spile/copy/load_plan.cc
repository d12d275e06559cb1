#include "spile/copy/load_plan.h"

#include <algorithm>

#include <arrow/type.h>

#include "spile/copy/drift.h"
#include "spile/copy/late_numbers.h"
#include "spile/copy/origin.h"
#include "spile/copy/trial.h"
#include "spile/core/credentials.h"

namespace spile {
namespace {

/// A table without a position never catches up with what changed during a pause in its load.
constexpr Micros kLongestPauseOfFullMode = 12 * kHour;

/// The source's lines of a definition.
std::string SourceDefinition(const TableJob& job, const Projection& projection) {
  const Origin origin = OriginOf(job, projection);
  Names lines = {origin.system,
                 origin.object,
                 origin.filter,
                 Join(origin.key, ","),
                 Join(projection.columns, ","),
                 projection.TableSchema()->ToString()};
  // These change values, even where the schema does not show it.
  const StoredSettings settings = SettingsOf(job, projection);
  for (const auto& [column, type] : settings.types) lines.push_back(column + " as " + type);
  if (!settings.language.empty()) lines.push_back("language " + settings.language);
  return Join(lines, "\n");
}

/// Everything that decides which rows a load stages, and in what shape.
std::string DefinitionOf(const TableJob& job, const Intent& intent) {
  return Join(
      Names{job.destination->Identity(), SourceDefinition(job, intent.projection), intent.How(),
            intent.watermarks ? Join(intent.watermarks->MarkNames(), ",") : "",
            Format("{} {} {} {}", std::to_underlying(job.settings.mode),
                   std::to_underlying(job.settings.write), job.settings.overlap.value_or(-1),
                   job.settings.object.to.value_or(-1))},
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

}  // namespace

Result<ReadPlan> PlanLoad(const TableJob& job, const Intent& intent, const Context& context) {
  context.progress->Step("planning");
  Position next = intent.position;
  next.read_at = Now();
  next.cut_at.reset();
  next.amounts = intent.projection.Amounts();
  if (intent.whole) {
    next.deletes_checked_at = next.swept_at =
        job.settings.KeepsHistory() ? std::nullopt : next.read_at;
  }
  std::vector<Condition> conditions(1);
  if (intent.watermarks) {
    if (intent.whole) SPILE_TRY(intent.watermarks->CheckJoins(context));
    SPILE_ASSIGN(next.marks, intent.watermarks->Take(intent.position.marks, context));
  }
  if (intent.watermarks && !intent.whole) {
    SPILE_ASSIGN(const Marks since, RewindToLateNumbers(job, intent, context));
    SPILE_ASSIGN(conditions, intent.watermarks->Changed(since, context));
  }
  ReadPlan plan{ConcealLines(DefinitionOf(job, intent)), next.ToJson(), intent.table->position(),
                intent.table->version(), intent.changes};
  plan.max_rows = job.settings.max_rows;
  if (plan.max_rows) {
    SPILE_ASSIGN(plan.selections.emplace_back(),
                 PlanTrial(intent.projection, *plan.max_rows, context));
  } else {
    SPILE_ASSIGN(plan.selections, PlanSelections(intent.projection, conditions, intent.changes,
                                                 job.source->Connections(), context));
  }
  plan.columns = intent.projection.columns;
  return plan;
}

Result<bool> PausedTooLong(const TableSettings& settings, const Stage& stage) {
  SPILE_ASSIGN(const Micros active, stage.LastActive());
  return settings.mode == Mode::kFull && Now() - active > kLongestPauseOfFullMode;
}

Result<std::optional<ReadPlan>> Resumable(const TableJob& job, const Intent& intent,
                                          const Stage& stage) {
  SPILE_ASSIGN(const auto plan, SavedPlan(stage));
  if (!plan || !HasLines(*plan, DefinitionOf(job, intent)) ||
      plan->base != intent.table->position() || plan->max_rows != job.settings.max_rows) {
    return std::nullopt;
  }
  SPILE_ASSIGN(const bool stale, PausedTooLong(job.settings, stage));
  return stale && !intent.projection.metered() ? std::nullopt : plan;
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

}  // namespace spile
