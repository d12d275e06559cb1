#include "spile/sync/mask_change.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>
#include <nlohmann/json.hpp>

#include "spile/destination/versioned_table.h"
#include "spile/mask/masked_object.h"
#include "spile/sync/saved_load.h"
#include "spile/table/remask.h"
#include "spile/table/state_folder.h"

namespace spile {
namespace {

/// The stored position of `table`, to be edited with all that others keep in it.
nlohmann::json EntriesOf(const Table& table) {
  const auto stored = nlohmann::json::parse(table.position().value_or(""), nullptr, false);
  return stored.is_object() ? stored : nlohmann::json::parse(Position().ToJson());
}

/// Whether `table` surely has no value of the source's `column`, or of that member of one.
bool Lacks(const Table& table, const Position& position, const std::string& column) {
  if (!position.settings || !position.children.empty()) return false;
  return std::ranges::none_of(table.schema()->field_names(), [&](const std::string& name) {
    return Lower(column).starts_with(Lower(SourceOf(position.settings->sources, name)));
  });
}

/// A tag never changes, so it would keep the clear values that the reload is to remove.
Status CheckTagsAreMasked(const PreparedRun& run, const Context& context) {
  SPILE_ASSIGN(const auto table, run.job.destination->Open(run.job.settings.name, context));
  SPILE_ASSIGN(const std::vector<Tag> tags, TagsOf(*table));
  for (const Tag& tag : tags) {
    SPILE_ASSIGN(const auto tagged, VersionedTable::Of(*table)->At({tag.name}, context));
    SPILE_ASSIGN(const auto then, Position::FromJson(tagged->position()));
    for (const auto& [column, mask] : run.position.masks) {
      if (then && (then->masks.contains(column) || Lacks(*tagged, *then, column))) continue;
      return Fail(
          ErrorKind::kData,
          "the tag {0} holds the clear values of {1}, so nothing was changed. Save what you "
          "need of it, and run `spile tag {0} --remove`",
          tag.name, column);
    }
  }
  return {};
}

/// Masks the rows that a reload is going to keep. The table is then without a bookmark, so that
/// it is read whole even if this run ends here.
Status RemaskKeptRows(const PreparedRun& run, const Context& context) {
  SPILE_ASSIGN(const auto table, run.job.destination->Open(run.job.settings.name, context));
  const StoredMasks& former = *run.position.former_masks;
  nlohmann::json position = EntriesOf(*table);
  position["masks"] = run.position.masks;
  position["former_masks"] = former;
  position["marks"] = nlohmann::json::object();
  position.erase("coverage");
  const Remask remask{.from = former,
                      .to = run.position.masks,
                      .sources = run.stored.sources,
                      .types = SchemaOf(run.projection.description().columns),
                      .position = position.dump()};
  return remask.Apply(run.job, *table, context);
}

/// The record of `_deleted` names the change that it has had, so that nothing is hashed twice.
Status RemaskDeleted(const TableJob& job, const Position& position, const Context& context) {
  SPILE_ASSIGN(const auto table, job.destination->Open(job.settings.name.Deleted(), context));
  if (!table->version() || !table->schema()->GetFieldByName(kDeletedAtColumn)) return {};
  auto record = nlohmann::json::parse(table->position().value_or(""), nullptr, false);
  if (!record.contains("sources")) {
    record = {{"version", 1}, {"sources", position.settings.value_or(StoredSettings()).sources}};
  }
  const auto change = nlohmann::json::array({*position.former_masks, position.masks});
  if (std::exchange(record["remasked"], change) == change) return {};
  const Remask remask{.from = *position.former_masks,
                      .to = position.masks,
                      .sources = record["sources"].get<ColumnSources>(),
                      .position = record.dump()};
  return remask.Apply(job, *table, context);
}

/// Removes the last result of `verify`, and what killed runs have left: rows that were read to be
/// compared, and DuckDB's spill.
Status ClearScratch(const TableJob& job) {
  for (const char* purpose :
       {"comparisons", "numbers", "open-items", "sweeps", "verified", "verify"}) {
    SPILE_TRY(ScratchStage(job, purpose).parts()->Empty(""));
  }
  return RemoveDeadSpills(job.state_folder);
}

Result<int64_t> RemoveFromFamily(const TableJob& job, const Position& position,
                                 const Context& context) {
  const TableName& name = job.settings.name;
  SPILE_TRY(RemaskDeleted(job, position, context));
  context.progress->Step("removing the old values");
  std::vector<TableName> family = {name, name.Deleted()};
  for (const auto& [child, columns] : position.children) family.push_back({name.job, child});
  Names beyond_reach;
  for (const TableName& member : family) {
    SPILE_ASSIGN(const auto table, job.destination->Open(member, context));
    // A table that only bears the name is not ours to purge.
    if (member == name.Deleted() && table->version() &&
        !table->schema()->GetFieldByName(kDeletedAtColumn)) {
      continue;
    }
    SPILE_ASSIGN(const Names more, table->Purge(context));
    AddMissing(beyond_reach, more);
    SPILE_ASSIGN(const std::vector<Tag> tags, TagsOf(*table));
    for (const Tag& tag : tags) AddMissing(beyond_reach, Names{"the tag " + tag.name});
  }
  SPILE_TRY(ClearScratch(job));
  SPILE_ASSIGN(const auto table, job.destination->Open(name, context));
  SPILE_TRY(AbandonLoad(job, *table));
  SPILE_ASSIGN(const auto database, OpenDuckDb(job, 0));
  nlohmann::json done = EntriesOf(*table);
  done.erase("former_masks");
  SPILE_ASSIGN(const int64_t version,
               table->Write({.schema = table->schema(), .position = done.dump(), .idle = true},
                            *database, context));
  context.progress->Note("old versions are removed for good; old values may remain in " +
                         Join(beyond_reach, "; "));
  return version;
}

}  // namespace

Status RecordMasks(PreparedRun& run) {
  Position& position = run.position;
  StoredMasks former = std::exchange(position.masks, MasksOf(*run.projection.object));
  if (former == position.masks || position.former_masks) return {};
  if (!run.table->version()) {
    // A first load that was begun without these masks may have left rows behind.
    SPILE_ASSIGN(const auto staged, run.table->Staging()->List(""));
    if (staged.empty()) return {};
  }
  if (!position.settings) {
    for (const auto& [column, mask] : position.masks) former.try_emplace(column, kUnknownMask);
  }
  position.former_masks = std::move(former);
  return {};
}

Result<PreparedRun> PrepareLoad(const TableJob& job, const RunOptions& options,
                                const Context& context, const std::shared_ptr<SourceObject>& open) {
  SPILE_ASSIGN(PreparedRun run, Prepare(job, options, context, open));
  if (!run.position.former_masks) return run;
  SPILE_TRY(CheckTagsAreMasked(run, context));
  SPILE_ASSIGN(const auto finished, RemoveFormerValues(job, context));
  if (!finished && !run.remasks_in_place) return run;
  if (!finished) SPILE_TRY(RemaskKeptRows(run, context));
  return PrepareLoad(job, options, context, run.projection.object);
}

Result<std::optional<int64_t>> RemoveFormerValues(const TableJob& job, const Context& context) {
  SPILE_ASSIGN(const auto table, job.destination->Open(job.settings.name, context));
  const auto position = Position::FromJson(table->position()).value_or(std::nullopt);
  if (!position || !position->former_masks) return std::nullopt;
  const auto version = RemoveFromFamily(job, *position, context);
  if (version) return *version;
  return WithContext("its new masks hold, but old values remain until a run removes them",
                     version.error());
}

}  // namespace spile
