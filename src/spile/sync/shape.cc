#include <arrow/type.h>

#include "spile/commit/history_table.h"
#include "spile/commit/schema_change.h"
#include "spile/core/remedy.h"
#include "spile/sync/prepare.h"
#include "spile/table/children.h"

namespace spile {
namespace {

/// Old rows need their values of new columns, which takes a whole read.
void AddColumns(const Names& added, PreparedRun& run) {
  if (!run.extent.whole && !run.options.backfill && run.costs_quota()) {
    if (run.table->rows() > 0) AddMissing(run.position.awaiting_backfill, added);
    run.schema_changes.push_back(Format(
        "adds {}; older rows are not backfilled, since that would spend quota", Join(added, ", ")));
    return;
  }
  if (!run.extent.whole && !run.options.backfill &&
      run.table->rows() > run.job.settings.large_rows) {
    Projection& projection = run.projection;
    std::erase_if(projection.columns, [&](const std::string& name) {
      return Contains(added, projection.NameOf(name));
    });
    run.position.awaiting_backfill = added;
    run.schema_changes.push_back(
        Format("leaves out the new {} until `spile run --backfill`, which reads the whole table",
               Join(added, ", ")));
    return;
  }
  if (!run.extent.whole) run.extent.why = "old rows need their values of " + Join(added, ", ");
  run.extent.whole = true;
  run.schema_changes.push_back("adds " + Join(added, ", "));
}

/// Records the child tables, and returns those that are new and the new columns of the others.
Result<Names> DecideChildren(PreparedRun& run) {
  SPILE_ASSIGN(const auto children, ChildTablesOf(run.job.settings, run.projection));
  auto old = std::exchange(run.position.children, {});
  Names added;
  for (const ChildTable& child : children) {
    const std::string& name = child.name.table;
    run.position.children[name] = child.schema->field_names();
    const auto known = old.extract(name);
    if (!known) {
      added.push_back(name);
      continue;
    }
    for (const std::string& column : child.schema->field_names()) {
      if (!Contains(known.mapped(), column)) added.push_back(name + "." + column);
    }
    for (const std::string& column : known.mapped()) {
      if (run.extent.whole || child.schema->GetFieldByName(column)) continue;
      return Fail(
          ErrorKind::kData, Remedy::kReload,
          "column {} of {} is gone, so that table would lose stored values; accept the new shape",
          column, name);
    }
  }
  for (const auto& [name, columns] : old) {
    run.schema_changes.push_back(Format("no longer keeps {} current, whose list is gone", name));
  }
  return added;
}

Status CheckDrift(const Drift& drift, PreparedRun& run) {
  if (drift.changes.empty()) return {};
  const bool history = run.job.settings.HoldsOldValues();
  if (history && !drift.conflicts.empty()) {
    return Fail(ErrorKind::kData,
                "{}, and a reload cannot bring the rows that it keeps into line; undo that, or "
                "copy to a new table",
                Join(drift.conflicts, "; "));
  }
  // Even a table that every run reloads must not lose its past, or its masks, unasked.
  if (drift.remasks && !run.options.full) return drift.Refuse();
  const bool mirror = !history && !drift.before.KeepsHistory();
  if (!run.options.full && !(mirror && run.extent.whole)) return drift.Refuse();
  run.schema_changes.push_back("is rebuilt: " + Join(drift.changes, "; "));
  return {};
}

/// The shape that the table is to have. A table that keeps history also keeps the columns that
/// the source has lost, once the user has agreed.
Schema WithRetired(const Renaming& renaming, const PreparedRun& run) {
  Schema incoming = run.projection.StoredSchema();
  if (!run.job.settings.HoldsOldValues()) return incoming;
  const Names agreed = renaming.NewNames(run.position.retired);
  arrow::FieldVector fields = incoming->fields();
  for (const auto& field : renaming.schema->fields()) {
    if (FindField(*incoming, field->name())) continue;
    if (run.options.full || Contains(agreed, field->name())) fields.push_back(field);
  }
  return arrow::schema(std::move(fields));
}

Status AcceptLoss(const Drift& drift, const std::string& loss, PreparedRun& run) {
  const bool replaced = !run.kind.keeps_position && !drift.before.KeepsHistory();
  if (run.job.settings.HoldsOldValues() || !(run.options.full || replaced)) {
    return Fail(ErrorKind::kData, run.options.full ? Remedy::kNone : Remedy::kReload,
                "{}, so the table would lose stored values; keep the old shape with `columns` or "
                "`types`, or {}",
                loss, run.options.full ? "copy to a new table" : "accept the new one");
  }
  run.schema_changes.push_back("takes a new shape: " + loss);
  return {};
}

/// Returns whether the table takes a new shape, in which stored values are lost.
Result<bool> CompareColumns(const Drift& drift, const Names& added_to_children, PreparedRun& run) {
  if (drift.remasks_in_place) return false;  // They are compared once they have the new masks.
  const Renaming& renaming = drift.renaming;
  auto change = ChangeSchema(renaming.schema, WithRetired(renaming, run));
  if (!change) return AcceptLoss(drift, change.error().message, run).transform([] { return true; });
  for (const std::string& widened : change->widened) {
    run.schema_changes.push_back("widens " + widened);
  }
  // A retired column that is back has missed changes, and so needs its values like a new one.
  const Names retired = renaming.NewNames(run.position.retired);
  const Names back = Except(retired, Except(retired, run.projection.StoredSchema()->field_names()));
  AddMissing(run.stored.unfilled, back);
  Names added = Except(change->added, {kLoadedAtColumn});
  added.append_range(back);
  added.append_range(added_to_children);
  if (!added.empty()) AddColumns(added, run);
  if (run.job.settings.HoldsOldValues()) {
    run.stored.retired =
        Except(renaming.schema->field_names(), run.projection.StoredSchema()->field_names());
  }
  return false;
}

/// The settings of the columns that are read, and what was known of the retired ones.
StoredSettings SettingsAfter(const Drift& drift, const PreparedRun& run) {
  StoredSettings settings = SettingsOf(run.job, run.projection);
  settings.joins = run.strategy->Joins();
  for (const std::string& name : run.stored.retired) {
    const std::string source = SourceOf(drift.renaming.sources, name);
    if (source != name) settings.sources[name] = source;
    if (drift.before.types.contains(source))
      settings.types.insert(*drift.before.types.find(source));
  }
  return settings;
}

}  // namespace

Result<bool> DecideShape(const Drift& drift, PreparedRun& run) {
  Position& position = run.position;
  run.stored = {.key = position.source.key,
                .sources = drift.before.sources,
                .unfilled = drift.renaming.NewNames(position.awaiting_backfill)};
  if (drift.before.appends && run.job.settings.write != Write::kAppend) run.stored.key = Names();
  if (!run.costs_quota()) position.awaiting_backfill.clear();
  SPILE_ASSIGN(const Names added_to_children, DecideChildren(run));
  SPILE_TRY(ChangeSchema(nullptr, run.projection.TableSchema()));
  bool reshaped = false;
  if (run.table->version()) {
    SPILE_TRY(CheckDrift(drift, run));
    const HistoryTable* const history = HistoryTable::Of(*run.table);
    if (history != nullptr && !history->dated() && history->rows() > 0) {
      run.schema_changes.emplace_back("becomes a history, with its rows as the first versions");
    }
    SPILE_ASSIGN(reshaped, CompareColumns(drift, added_to_children, run));
  }
  position.retired = run.stored.retired;
  position.settings = SettingsAfter(drift, run);
  // A merge would keep the wider of two types, whatever `types` says.
  const bool retyped = run.extent.whole && position.settings->types != drift.before.types;
  return !run.job.settings.HoldsOldValues() && (reshaped || retyped || !drift.changes.empty());
}

}  // namespace spile
