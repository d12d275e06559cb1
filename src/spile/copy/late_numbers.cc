#include "spile/copy/late_numbers.h"

#include "spile/copy/staged_read.h"
#include "spile/copy/table_state.h"

namespace spile {
namespace {

/// The least number below `mark` that the source holds for a key, and the table does not.
Result<std::optional<std::string>> LeastLateNumber(const TableJob& job, const Intent& intent,
                                                   const std::string& counter,
                                                   const std::string& mark, const Stage& stage,
                                                   const Context& context) {
  const Projection numbers = intent.projection.Narrowed({counter});
  SPILE_ASSIGN(const Staged staged,
               StageAll(numbers, stage, counter + intent.table->position().value_or(""),
                        job.source->Connections(), context));
  if (staged.parts.empty()) return std::nullopt;
  const Names columns = numbers.NamesOf(numbers.columns);
  SPILE_ASSIGN(const auto database, OpenWorkspace(job));
  SPILE_ASSIGN(const std::string theirs, PartsRelation(*stage.parts(), staged.parts));
  SPILE_ASSIGN(const std::string ours,
               intent.table->Relation({.columns = columns}, *database, context));
  const std::string least = Format(
      "SELECT min(l.{0}) FROM (FROM {1}) l ANTI JOIN (FROM {2}) r ON {3} "
      "WHERE TRY_CAST(l.{0} AS DOUBLE) >= 1 AND l.{0} < {4}",
      sql::Identifier(numbers.NameOf(counter)), theirs, ours, sql::SameValues("l", "r", columns),
      Quote(mark));
  SPILE_ASSIGN(const auto rows, database->Rows(least, context));
  return rows.front().front();
}

}  // namespace

Result<Marks> RewindToLateNumbers(const TableJob& job, const Intent& intent,
                                  const Context& context) {
  Marks marks = intent.position.marks;
  for (const std::string& counter : intent.watermarks->DueToSettle(marks)) {
    context.progress->Step("looking for changes that were committed late");
    auto& trail = marks.at(counter).trail;
    const Stage stage = ScratchStage(job, "numbers");
    const auto late = LeastLateNumber(job, intent, counter, trail[1].second, stage, context);
    if (late || late.error().kind == ErrorKind::kData) SPILE_TRY(stage.Discard());
    if (!late) return std::unexpected(late.error());
    trail[0].second = late->value_or(trail[1].second);
  }
  if (intent.table->rows() <= job.settings.large_rows) return marks;
  // Looking below a parent's first mark would read the whole table.
  for (auto& [name, mark] : marks) {
    auto& trail = mark.trail;
    if (trail.size() > 1 && trail[0].second.empty()) trail[0].second = trail[1].second;
  }
  return marks;
}

}  // namespace spile
