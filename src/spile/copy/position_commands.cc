#include "spile/copy/position_commands.h"

#include "spile/copy/origin.h"
#include "spile/copy/read_plan.h"
#include "spile/copy/table_state.h"
#include "spile/copy/watermarks.h"

namespace spile {
namespace {

/// Commits a position and no rows.
Status Store(const TableJob& job, Table& table, Schema schema, const Position& position,
             const Context& context) {
  SPILE_TRY(table.CheckWritable());
  SPILE_TRY(AbandonLoad(job, table));
  SPILE_ASSIGN(const auto database, OpenWorkspace(job));
  SPILE_TRY(table.Write({.schema = std::move(schema), .position = position.ToJson()}, *database,
                        context));
  return {};
}

}  // namespace

Result<Standing> ShowPosition(const TableJob& job, const Context& context) {
  SPILE_ASSIGN(const auto table, job.destination->Open(job.settings.name, context));
  SPILE_ASSIGN(const auto stored, Position::FromJson(table->position()));
  const Position position = stored.value_or(Position{});
  Standing standing{
      .version = table->version(),
      .rows = table->rows(),
      .read_at = position.read_at,
      .deletes_checked_at = position.deletes_checked_at,
      .awaiting_backfill = position.awaiting_backfill,
      .metered = job.settings.mode == Mode::kIncremental && job.settings.watermarks.empty(),
      .behind = position.behind,
      .cut_at = position.cut_at};
  for (const auto& [name, mark] : position.marks) standing.marks[name] = mark.value;
  const Stage stage = LoadStage(job, *table);
  SPILE_ASSIGN(const auto plan, SavedPlan(stage));
  if (!plan || plan->base != table->position()) return standing;
  SPILE_ASSIGN(const auto parts, stage.AllParts());
  standing.unfinished_rows = Manifest{parts}.Rows();
  return standing;
}

Status SetPosition(const TableJob& job, const std::string& value, const Context& context) {
  const TableSettings& settings = job.settings;
  if (Trim(value).empty()) return Fail(ErrorKind::kUsage, "the position is empty");
  SPILE_ASSIGN(const FileLock lock, LockTable(job));
  SPILE_ASSIGN(const auto table, job.destination->Open(settings.name, context));
  if (const bool adopted = table->Adopt(); !adopted && settings.mode == Mode::kFull) {
    return Fail(ErrorKind::kUsage, "a table in `mode: full` has no position; give it a watermark");
  }
  SPILE_ASSIGN(const auto stored, Position::FromJson(table->position()));
  SPILE_ASSIGN(const Projection projection, Project(settings, *job.source, context));
  Position position = stored.value_or(Position{});
  if (position.cut_at) {
    return Fail(ErrorKind::kUsage,
                "`max_rows` left the table without some of its rows, which a position would pass "
                "over; `spile run` reads them all");
  }
  position.origin = OriginOf(job, projection);
  // An adopted table keeps its schema, so that the next run sees which columns need filling.
  const Schema schema = table->schema() ? table->schema() : projection.StoredSchema();
  if (settings.mode == Mode::kFull) return Store(job, *table, schema, position, context);
  if (projection.metered()) {
    // Planning contacts nothing, and tells whether the value can serve.
    SPILE_TRY(projection.object->Plan({.changes = Changes{.since = value}}, 0, 1, context));
  }
  if (settings.mode == Mode::kChanges || projection.metered()) {
    position.marks = {{kChangesMark, {value}}};
  } else {
    SPILE_ASSIGN(const Watermarks watermarks,
                 Watermarks::Make(settings, projection, *job.source, context));
    SPILE_ASSIGN(position.marks, watermarks.Interpret(value, context));
  }
  return Store(job, *table, schema, position, context);
}

Status ResetPosition(const TableJob& job, const Context& context) {
  SPILE_ASSIGN(const FileLock lock, LockTable(job));
  SPILE_ASSIGN(const auto table, job.destination->Open(job.settings.name, context));
  Position position =
      Position::FromJson(table->position()).value_or(std::nullopt).value_or(Position{});
  const bool subscribed =
      job.settings.mode == Mode::kChanges || position.marks.contains(kChangesMark);
  position.marks.clear();
  // The token goes first: one that outlived its subscription would only fail later.
  SPILE_TRY(table->version() ? Store(job, *table, table->schema(), position, context)
                             : AbandonLoad(job, *table));
  if (!subscribed) return {};
  SPILE_ASSIGN(const auto object, job.source->Open(job.settings.object, context));
  return object->EndChanges(context);
}

Result<Maintenance> MaintainTable(const TableJob& job, MaintainOptions options,
                                  const Context& context) {
  SPILE_ASSIGN(const FileLock lock, LockTable(job));
  Maintenance total;
  std::vector<TableName> names = {job.settings.name, job.settings.name.Deleted()};
  for (size_t i = 0; i < names.size(); ++i) {
    SPILE_ASSIGN(const auto table, job.destination->Open(names[i], context));
    if (!table->version()) continue;
    if (const auto position = Position::FromJson(table->position()); position && *position) {
      for (const auto& [child, columns] : (*position)->children) {
        names.push_back({job.settings.name.job, child});
      }
    }
    SPILE_ASSIGN(const auto unfinished, LoadStage(job, *table).AllParts());
    for (const Part& part : unfinished) options.spare.push_back(part.path);
    SPILE_ASSIGN(const Maintenance done, table->Maintain(options, context));
    total.files_compacted += done.files_compacted;
    total.files_written += done.files_written;
    total.files_removed += done.files_removed;
    total.bytes_freed += done.bytes_freed;
  }
  return total;
}

}  // namespace spile
