#include "spile/strategy/late_numbers.h"

#include "spile/commit/rows.h"
#include "spile/read/staged_read.h"
#include "spile/table/state_folder.h"

namespace spile {
namespace {

/// The least number below `bookmark` that the source holds for a key, and the table does not.
Result<std::optional<std::string>> LeastLateNumber(const TableJob& job,
                                                   const Projection& projection, const Table& table,
                                                   const std::string& counter,
                                                   const std::string& bookmark, const Stage& stage,
                                                   const Context& context) {
  const Projection numbers = projection.Narrowed({counter});
  SPILE_ASSIGN(const Staged staged,
               StageAll(numbers, stage, counter + table.position().value_or(""),
                        job.source->Connections(), context));
  if (staged.parts.empty()) return std::nullopt;
  const Names columns = numbers.NamesOf(numbers.columns);
  SPILE_ASSIGN(const auto database, OpenDuckDb(job, table.rows() + staged.rows));
  SPILE_ASSIGN(const std::string theirs, PartsRelation(*stage.parts(), staged.parts));
  SPILE_ASSIGN(const std::string ours, table.Relation({.columns = columns}, *database, context));
  const std::string least = Format(
      "SELECT min(l.{0}) FROM (FROM {1}) l ANTI JOIN (FROM {2}) r ON {3} "
      "WHERE TRY_CAST(l.{0} AS DOUBLE) >= 1 AND l.{0} < {4}",
      sql::Identifier(numbers.NameOf(counter)), theirs, ours, sql::SameValues("l", "r", columns),
      Quote(bookmark));
  SPILE_ASSIGN(const auto rows, database->Rows(least, context));
  return rows.front().front();
}

}  // namespace

Result<Bookmarks> RewindToLateNumbers(const TableJob& job, const Projection& projection,
                                      const Table& table, const Watermarks& watermarks,
                                      Bookmarks bookmarks, const Context& context) {
  for (const std::string& counter : watermarks.DueToSettle(bookmarks)) {
    context.progress->Step("looking for changes that were committed late");
    auto& history = bookmarks.at(counter).history;
    const Stage stage = ScratchStage(job, "numbers");
    const auto late =
        LeastLateNumber(job, projection, table, counter, history[1].second, stage, context);
    if (late || late.error().kind == ErrorKind::kData) SPILE_TRY(stage.Discard());
    if (!late) return std::unexpected(late.error());
    history[0].second = late->value_or(history[1].second);
  }
  if (table.rows() <= job.settings.large_rows) return bookmarks;
  // Looking below a parent's first mark would read the whole table.
  for (auto& [name, bookmark] : bookmarks) {
    auto& history = bookmark.history;
    if (history.size() > 1 && history[0].second.empty()) history[0].second = history[1].second;
  }
  return bookmarks;
}

}  // namespace spile
