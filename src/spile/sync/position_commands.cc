#include "spile/sync/position_commands.h"

#include "spile/mask/masked_object.h"
#include "spile/strategy/chooser.h"
#include "spile/sync/saved_load.h"
#include "spile/sync/upkeep.h"
#include "spile/table/open_table.h"
#include "spile/table/source_identity.h"
#include "spile/table/state_folder.h"

namespace spile {
namespace {

/// Commits a position and no rows.
Status Store(const TableJob& job, Table& table, Schema schema, const Position& position,
             const Context& context) {
  SPILE_TRY(table.CheckWritable());
  SPILE_TRY(AbandonLoad(job, table));
  SPILE_ASSIGN(const auto database, OpenDuckDb(job, table.rows()));
  SPILE_TRY(table.Write({.schema = std::move(schema), .position = position.ToJson()}, *database,
                        context));
  return {};
}

/// Tells when the table's rows were compared, and whether that is too long ago.
void AddCoverage(const TableSettings& settings, const Coverage& coverage, Micros now,
                 TableState& state) {
  const bool follows = ChooseStrategy(settings).keeps_position;
  state.missed = coverage.missed;
  state.comparable = coverage.comparable || !follows;
  // A time in the future came from a wrong clock, and says nothing.
  if (coverage.clock <= now + kMinute) state.compared_at = coverage.ComparedAt();
  if (!follows || !coverage.comparable || !coverage.clock) return;
  // A table that runs less often than the default period is not at fault for that.
  const Micros judged_at = settings.sweep_every ? now : *coverage.clock;
  const Micros period = SweepPeriod(settings.sweep_every, state.rows);
  state.comparison_overdue =
      !state.compared_at || judged_at - *state.compared_at > period + period / 10;
}

}  // namespace

Result<TableState> ShowPosition(const TableJob& job, const Context& context) {
  SPILE_ASSIGN(const auto table, OpenCurrent(job, context));
  SPILE_ASSIGN(const auto stored, Position::FromJson(table->position()));
  const Position position = stored.value_or(Position{});
  TableState state{.version = table->version(),
                   .rows = table->rows(),
                   .read_at = position.read_at,
                   .deletes_checked_at = position.deletes_checked_at,
                   .awaiting_backfill = position.awaiting_backfill,
                   .costs_quota = ChooseStrategy(job.settings).deletes ==
                                  StrategyKind::DeleteDetection::kOnReload,
                   .behind = position.behind,
                   .cut_at = position.cut_at};
  for (const auto& [name, bookmark] : position.bookmarks) state.bookmarks[name] = bookmark.value;
  AddCoverage(job.settings, position.coverage, context.clock->Now(), state);
  state.advice = UpkeepAdvice(job, *table, context);
  const Stage stage = LoadStage(job, *table);
  SPILE_ASSIGN(const auto plan, SavedPlan(stage));
  if (!plan || plan->base != table->position() || plan->mass_delete) return state;
  SPILE_ASSIGN(state.unfinished_rows, stage.AllParts().transform(RowsOf));
  return state;
}

Status SetPosition(const TableJob& job, const std::string& value, const Context& context) {
  const TableSettings& settings = job.settings;
  if (Trim(value).empty()) return Fail(ErrorKind::kUsage, "the position is empty");
  SPILE_ASSIGN(const FileLock lock, LockTable(job));
  SPILE_ASSIGN(const auto table, OpenCurrent(job, context));
  const StrategyKind& kind = ChooseStrategy(settings);
  if (!table->Adopt() && !kind.keeps_position) {
    return Fail(ErrorKind::kUsage, "a table in `mode: full` has no position; give it a watermark");
  }
  SPILE_ASSIGN(const auto stored, Position::FromJson(table->position()));
  SPILE_ASSIGN(const Projection projection, OpenProjection(settings, *job.source, context));
  Position position = stored.value_or(Position{});
  if (position.cut_at) {
    return Fail(ErrorKind::kUsage,
                "`max_rows` left the table without some of its rows, which a position would pass "
                "over; `spile run` reads them all");
  }
  const SourceIdentity source = IdentityOf(job, projection);
  if (table->edited() || !WhySourceChanged(position.source, source).empty()) position.coverage = {};
  position.coverage.source_clock.reset();
  position.source = source;
  if (!table->version()) position.masks = MasksOf(*projection.object);
  // An adopted table keeps its schema, so that the next run sees which columns need filling.
  const Schema schema = table->schema() ? table->schema() : projection.StoredSchema();
  SPILE_ASSIGN(const auto strategy, kind.make(job, projection, context));
  SPILE_ASSIGN(position.bookmarks, strategy->Parse(value, context));
  return Store(job, *table, schema, position, context);
}

Status ResetPosition(const TableJob& job, const Context& context) {
  SPILE_ASSIGN(const FileLock lock, LockTable(job));
  SPILE_ASSIGN(const auto table, OpenCurrent(job, context));
  Position position =
      Position::FromJson(table->position()).value_or(std::nullopt).value_or(Position{});
  const bool subscribed =
      ChooseStrategy(job.settings).subscribes || position.bookmarks.contains(kChangesBookmark);
  position.bookmarks.clear();
  position.coverage.ForgetDigests();
  // The token goes first: one that outlived its subscription would only fail later.
  SPILE_TRY(table->version() ? Store(job, *table, table->schema(), position, context)
                             : AbandonLoad(job, *table));
  if (!subscribed) return {};
  SPILE_ASSIGN(const auto object, job.source->Open(job.settings.object, context));
  return object->EndChanges(context);
}

}  // namespace spile
