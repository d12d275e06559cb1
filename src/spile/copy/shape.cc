#include "spile/copy/shape.h"

#include <arrow/type.h>

#include "spile/commit/rows.h"
#include "spile/commit/schema_change.h"
#include "spile/copy/children.h"

namespace spile {
namespace {

/// Old rows need their values of new columns, which takes a whole read.
void AddColumns(const TableJob& job, const RunOptions& options, const Names& added,
                Intent& intent) {
  if (!intent.whole && !options.backfill && intent.projection.metered()) {
    if (intent.table->rows() > 0) AddMissing(intent.position.awaiting_backfill, added);
    intent.schema_changes.push_back(Format(
        "adds {}; older rows are not backfilled, since that would spend quota", Join(added, ", ")));
    return;
  }
  if (!intent.whole && !options.backfill && intent.table->rows() > job.settings.large_rows) {
    Projection& projection = intent.projection;
    std::erase_if(projection.columns, [&](const std::string& name) {
      return Contains(added, projection.NameOf(name));
    });
    intent.position.awaiting_backfill = added;
    intent.schema_changes.push_back(
        Format("leaves out the new {} until `spile run --backfill`, which reads the whole table",
               Join(added, ", ")));
    return;
  }
  if (!intent.whole) intent.why = "old rows need their values of " + Join(added, ", ");
  intent.whole = true;
  intent.schema_changes.push_back("adds " + Join(added, ", "));
}

/// Records the child tables, and returns those that are new and the new columns of the others.
Result<Names> DecideChildren(const TableJob& job, Intent& intent) {
  SPILE_ASSIGN(const auto children, ChildTablesOf(job.settings, intent.projection));
  auto old = std::exchange(intent.position.children, {});
  Names added;
  for (const ChildTable& child : children) {
    const std::string& name = child.name.table;
    intent.position.children[name] = child.schema->field_names();
    const auto known = old.extract(name);
    if (!known) {
      added.push_back(name);
      continue;
    }
    for (const std::string& column : child.schema->field_names()) {
      if (!Contains(known.mapped(), column)) added.push_back(name + "." + column);
    }
    for (const std::string& column : known.mapped()) {
      if (intent.whole || child.schema->GetFieldByName(column)) continue;
      return Fail(ErrorKind::kData,
                  "column {} of {} is gone, so that table would lose stored values; accept the new "
                  "shape with `spile run --full`",
                  column, name);
    }
  }
  for (const auto& [name, columns] : old) {
    intent.schema_changes.push_back(Format("no longer keeps {} current, whose list is gone", name));
  }
  return added;
}

Status CheckDrift(const TableJob& job, const RunOptions& options, const Drift& drift,
                  Intent& intent) {
  if (drift.changes.empty()) return {};
  const bool history = job.settings.KeepsHistory();
  if (history && !drift.conflicts.empty()) {
    return Fail(ErrorKind::kData,
                "{}, and a reload cannot bring the rows that it keeps into line; undo that, or "
                "copy to a new table",
                Join(drift.conflicts, "; "));
  }
  const bool mirror = !history && !drift.before.KeepsHistory();
  if (!options.full && !(mirror && intent.whole)) {
    return Fail(ErrorKind::kData, "{}; undo that, or reload it with `spile run --full {}`",
                Join(drift.changes, "; "), job.settings.name.ToString());
  }
  intent.schema_changes.push_back("is rebuilt: " + Join(drift.changes, "; "));
  if (!history && intent.method == Load::Method::kMerge) intent.method = Load::Method::kRebuild;
  return {};
}

/// The shape that the table is to have. One of history keeps the columns that the source has lost,
/// once the user has agreed.
Schema WithRetired(const TableJob& job, const RunOptions& options, const Renaming& renaming,
                   const Intent& intent) {
  Schema incoming = intent.projection.StoredSchema();
  if (!job.settings.KeepsHistory()) return incoming;
  const Names agreed = renaming.NewNames(intent.position.retired);
  arrow::FieldVector fields = incoming->fields();
  for (const auto& field : renaming.schema->fields()) {
    if (FindField(*incoming, field->name())) continue;
    if (options.full || Contains(agreed, field->name())) fields.push_back(field);
  }
  return arrow::schema(std::move(fields));
}

Status AcceptLoss(const TableJob& job, const RunOptions& options, const Drift& drift,
                  const std::string& loss, Intent& intent) {
  const bool replaced = job.settings.mode == Mode::kFull && !drift.before.KeepsHistory();
  if (job.settings.KeepsHistory() || !(options.full || replaced)) {
    return Fail(
        ErrorKind::kData,
        "{}, so the table would lose stored values; keep the old shape with `columns` or "
        "`types`, or {}",
        loss, options.full ? "copy to a new table" : "accept the new one with `spile run --full`");
  }
  if (intent.method == Load::Method::kMerge) intent.method = Load::Method::kRebuild;
  intent.schema_changes.push_back("takes a new shape: " + loss);
  return {};
}

Status CompareColumns(const TableJob& job, const RunOptions& options, const Drift& drift,
                      const Names& added_to_children, Intent& intent) {
  const Renaming& renaming = drift.renaming;
  auto change = ChangeSchema(renaming.schema, WithRetired(job, options, renaming, intent));
  if (!change) return AcceptLoss(job, options, drift, change.error().message, intent);
  for (const std::string& widened : change->widened) {
    intent.schema_changes.push_back("widens " + widened);
  }
  // A retired column that is back has missed changes, and so needs its values like a new one.
  const Names retired = renaming.NewNames(intent.position.retired);
  const Names back =
      Except(retired, Except(retired, intent.projection.StoredSchema()->field_names()));
  AddMissing(intent.stored.unfilled, back);
  Names added = Except(change->added, {kLoadedAtColumn});
  added.append_range(back);
  added.append_range(added_to_children);
  if (!added.empty()) AddColumns(job, options, added, intent);
  if (job.settings.KeepsHistory()) {
    intent.stored.retired =
        Except(renaming.schema->field_names(), intent.projection.StoredSchema()->field_names());
  }
  return {};
}

/// Those of the columns that are read, and what was known of the retired ones.
StoredSettings SettingsAfter(const TableJob& job, const Drift& drift, const Intent& intent) {
  StoredSettings settings = SettingsOf(job, intent.projection);
  if (intent.watermarks) settings.joins = intent.watermarks->Joins();
  for (const std::string& name : intent.stored.retired) {
    const std::string source = SourceOf(drift.renaming.sources, name);
    if (source != name) settings.sources[name] = source;
    if (drift.before.types.contains(source))
      settings.types.insert(*drift.before.types.find(source));
  }
  return settings;
}

}  // namespace

Status DecideShape(const TableJob& job, const RunOptions& options, const Drift& drift,
                   Intent& intent) {
  Position& position = intent.position;
  intent.stored = {.key = position.origin.key,
                   .sources = drift.before.sources,
                   .unfilled = drift.renaming.NewNames(position.awaiting_backfill)};
  if (drift.before.appends && job.settings.write != Write::kAppend) intent.stored.key = Names();
  if (!intent.projection.metered()) position.awaiting_backfill.clear();
  SPILE_ASSIGN(const Names added_to_children, DecideChildren(job, intent));
  SPILE_TRY(ChangeSchema(nullptr, intent.projection.TableSchema()));
  if (intent.table->version()) {
    SPILE_TRY(CheckDrift(job, options, drift, intent));
    SPILE_TRY(CompareColumns(job, options, drift, added_to_children, intent));
  }
  position.retired = intent.stored.retired;
  position.settings = SettingsAfter(job, drift, intent);
  // A merge would keep the wider of two types, whatever `types` says.
  if (intent.whole && !job.settings.KeepsHistory() && intent.method == Load::Method::kMerge &&
      position.settings->types != drift.before.types) {
    intent.method = Load::Method::kRebuild;
  }
  return {};
}

}  // namespace spile
