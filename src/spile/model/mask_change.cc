#include "spile/model/mask_change.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "spile/commit/history_table.h"
#include "spile/core/remedy.h"
#include "spile/destination/versioned_table.h"
#include "spile/model/stored_versions.h"

namespace spile::model {
namespace {

InputMasks MasksRead(const Lineage& read) {
  InputMasks masks = read.masks;
  if (Contains(read.columns, kAnyColumn)) return masks;
  std::erase_if(masks, [&](const auto& mask) {
    return mask.first != kAnyColumn &&
           std::ranges::none_of(read.columns, std::bind_front(IsWithin, mask.first));
  });
  return masks;
}

}  // namespace

Result<Lineages> WithPresentMasks(Session& session, const BuildRecord& last, const BuildRecord& now,
                                  const Context& context) {
  Lineages lineage = last.lineage;
  for (auto& [name, read] : lineage) {
    if (!Contains(session.known(), name)) continue;
    // A former input may be built later in this run, so its old version must not be kept.
    const auto version = now.inputs.contains(name)
                             ? now.inputs.at(name)
                             : session.Peek(name, context).transform(&Input::version);
    if (version) {
      read.masks = version->masks;
    } else if (version.error().kind != ErrorKind::kNotFound) {
      return WithContext(name, version.error());
    }
  }
  return lineage;
}

bool MasksDiffer(const Lineages& then, const Lineages& now) {
  return std::ranges::any_of(then, [&](const auto& input) {
    return MasksRead(input.second) != MasksRead(now.at(input.first));
  });
}

Result<bool> FollowMasks(const BuildRecord& last, const Query& query, BuildRecord& next) {
  SPILE_ASSIGN(next.lineage, WithPresentMasks(query.session(), last, next, query.context()));
  const bool changed = MasksDiffer(last.lineage, next.lineage);
  if (changed) next.lineage.clear();  // The old versions are about to go.
  for (const auto& [name, version] : next.inputs) {
    Lineage& read = next.lineage[name];
    read.masks = version.masks;
    for (const auto& [source, fields] : query.fields()) {
      if (source == name || source.starts_with(name + " ")) AddMissing(read.columns, fields);
    }
  }
  next.masks = changed ? RandomUuid() : last.masks;
  next.purge_due = changed || last.purge_due;
  return changed;
}

Status CheckMayForget(Table& stored, const BuildOptions& options) {
  SPILE_ASSIGN(const std::vector<Tag> tags, TagsOf(AsStored(stored)));
  if (!tags.empty()) {
    return Fail(ErrorKind::kData,
                "the tag {0} holds values from before the masks of an input changed. Save what you "
                "need of it, and run `spile tag {0} --remove`",
                tags.front().name);
  }
  if (HistoryTable::Of(stored) == nullptr || options.take_over) return {};
  return Fail(ErrorKind::kData, Remedy::kReload,
              "its versions hold values from before the masks of an input changed; start its "
              "history anew, which removes them all");
}

Result<Applied> PurgeBuilt(const TableName& name, Destination& destination, Applied applied,
                           sql::Database& database, const Context& context) {
  context.progress->Step("removing the old values");
  SPILE_ASSIGN(auto table, destination.Open(name, context));
  SPILE_TRY(table->Purge(context));
  SPILE_ASSIGN(table, destination.Open(name, context));
  auto record = nlohmann::ordered_json::parse(table->position().value_or(""), nullptr, false);
  if (!record.is_object())
    return Fail(ErrorKind::kConflict, "another writer came first; run again");
  record.erase("purge_due");
  SPILE_ASSIGN(applied.version,
               table->Write({.schema = table->schema(), .position = record.dump(), .idle = true},
                            database, context));
  context.progress->Note(
      "the masks of an input have changed, so old versions are removed for good");
  return applied;
}

}  // namespace spile::model
