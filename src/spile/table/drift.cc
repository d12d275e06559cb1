#include "spile/table/drift.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "spile/commit/duplicates.h"
#include "spile/core/remedy.h"
#include "spile/table/remask.h"
#include "spile/table/source_identity.h"
#include "spile/table/state_folder.h"

namespace spile {
namespace {

Result<bool> HoldsVersions(const TableJob& job, const Table& table, const Position& position,
                           const Context& context) {
  const Names& key = position.source.key;
  if (table.rows() == 0 || !position.read_at) return false;
  // A whole read counts as a sweep, unless the table keeps what it reads.
  if (key.empty()) return !position.swept_at;
  if (!Except(key, table.schema()->field_names()).empty()) return false;
  SPILE_ASSIGN(const auto database, OpenDuckDb(job, table.rows()));
  SPILE_ASSIGN(const std::string keys, table.Relation({.columns = key}, *database, context));
  SPILE_ASSIGN(const auto example, FindDuplicate(keys, key, *database, context));
  return example.has_value();
}

/// For an adopted table, or a position of format 1: the present settings, except where the table
/// shows otherwise.
Result<StoredSettings> InferSettings(const TableJob& job, const Projection& projection,
                                     const Table& table, const Position& position,
                                     const Context& context) {
  StoredSettings settings = SettingsOf(job, projection);
  if (!table.version()) return settings;
  const auto stored = [&](const std::string& name) { return FindField(*table.schema(), name); };
  std::erase_if(settings.sources, [&](const auto& entry) { return !stored(entry.first); });
  const Names& old_key = position.source.key;
  const Names new_key = projection.NamesOf(projection.key());
  for (size_t i = 0; old_key.size() == new_key.size() && i < old_key.size(); ++i) {
    const bool unknown = !FindColumn(projection.description().columns, old_key[i]) &&
                         !settings.sources.contains(old_key[i]);
    if (unknown && !stored(new_key[i])) settings.sources[old_key[i]] = projection.key()[i];
  }
  if (!settings.appends) {
    SPILE_ASSIGN(settings.appends, HoldsVersions(job, table, position, context));
  }
  return settings;
}

void CompareNames(const StoredSettings& now, const arrow::Schema& incoming, Drift& drift) {
  const Renaming& renaming = drift.renaming;
  for (int i = 0; i < renaming.schema->num_fields(); ++i) {
    const std::string& old = renaming.old_names[i];
    const std::string& name = renaming.schema->field(i)->name();
    if (name == old) continue;
    drift.changes.push_back(FindField(incoming, name)
                                ? Format("its column {} is now called {}", old, name)
                                : Format("its column {} now comes from {}, not {}", old,
                                         SourceOf(now.sources, old),
                                         SourceOf(drift.before.sources, old)));
  }
}

void CompareTypes(const StoredSettings& now, const arrow::Schema& incoming, Drift& drift) {
  const auto setting = [](const StoredSettings& settings, const std::string& column) {
    return settings.types.contains(column) ? settings.types.at(column) : "";
  };
  for (const auto& stored : drift.renaming.schema->fields()) {
    const auto next = FindField(incoming, stored->name());
    if (!next || (IsExactNumber(*stored->type()) && IsExactNumber(*next->type()))) continue;
    const std::string column = SourceOf(now.sources, stored->name());
    const std::string change = DescribeChange("`types` entry for " + column,
                                              setting(drift.before, column), setting(now, column));
    if (change.empty()) continue;
    drift.changes.push_back(change);
    // One type can hold a value in two ways only as text, or rounded.
    const auto id = next->type()->id();
    if (arrow::is_string(id) || arrow::is_floating(id)) drift.conflicts.push_back(change);
  }
  if (drift.before.type_mapping == now.type_mapping) return;
  drift.changes.push_back(
      DescribeChange("`type_mapping`", drift.before.type_mapping, now.type_mapping));
  drift.conflicts.push_back(drift.changes.back());
}

void CompareSources(const TableJob& job, const Projection& projection, const Position& position,
                    Drift& drift) {
  const SourceIdentity& old = position.source;
  const SourceIdentity now = IdentityOf(job, projection);
  const std::string rekeyed = DescribeChange("key", Join(old.key, ", "), Join(now.key, ", "));
  if (drift.renaming.NewNames(old.key) != now.key) drift.changes.push_back(rekeyed);
  if (!rekeyed.empty() && !position.children.empty()) {
    drift.conflicts.push_back(rekeyed + ", by which its child tables name their parents");
  }
  if (!job.settings.HoldsOldValues()) return;
  drift.changes.push_back(WhyOtherSystem(old, now));
  drift.changes.push_back(DescribeChange("object", old.object, now.object));
}

}  // namespace

std::string NameOfMapping(TypeMapping mapping) {
  if (mapping == TypeMapping::kDataFactory) return "data-factory";
  return mapping == TypeMapping::kDataFusion ? "data-fusion" : "exact";
}

std::unexpected<Error> Drift::Refuse() const {
  return Fail(ErrorKind::kData, Remedy::kReload, "{}; undo that, or reload it",
              Join(changes, "; "));
}

StoredSettings SettingsOf(const TableJob& job, const Projection& projection) {
  const TableSettings& table = job.settings;
  StoredSettings settings{.type_mapping = NameOfMapping(table.object.type_mapping),
                          .language = Lower(job.source->Language()),
                          .appends = table.write == Write::kAppend,
                          .keeps_deleted = table.deletes == Deletes::kKeep};
  for (const std::string& column : projection.columns) {
    if (projection.NameOf(column) != column) settings.sources[projection.NameOf(column)] = column;
    for (const auto& [name, type] : table.object.types) {
      if (EqualsIgnoringCase(name, column)) settings.types[column] = TypeName(*type);
    }
  }
  return settings;
}

Result<Drift> FindDrift(const TableJob& job, const Projection& projection, const Table& table,
                        const Position& position, const Context& context) {
  Drift drift;
  SPILE_ASSIGN(drift.before, position.settings
                                 ? *position.settings
                                 : InferSettings(job, projection, table, position, context));
  if (!table.version()) return drift;
  const StoredSettings now = SettingsOf(job, projection);
  const Schema incoming = projection.StoredSchema();
  drift.renaming = FollowNames(table.schema(), drift.before.sources, *incoming, now.sources);
  if (drift.before.appends && !now.appends) {
    drift.changes.emplace_back(
        "it holds every version of its rows, as `write: append` does, but no longer has that "
        "setting");
    if (job.settings.HoldsOldValues()) drift.conflicts.push_back(drift.changes.back());
  }
  CompareNames(now, *incoming, drift);
  CompareTypes(now, *incoming, drift);
  CompareMasks(job, projection, position, drift);
  drift.changes.push_back(DescribeChange("`language`", drift.before.language, now.language));
  if (!position.source.object.empty()) CompareSources(job, projection, position, drift);
  std::erase(drift.changes, "");
  return drift;
}

}  // namespace spile
