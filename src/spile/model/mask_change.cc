#include "spile/model/mask_change.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "spile/commit/history_table.h"
#include "spile/core/remedy.h"
#include "spile/destination/versioned_table.h"

namespace spile::model {
namespace {

/// Leaves out the masks on columns that `query` does not read from `input`.
InputMasks MasksRead(const Query& query, const std::string& input, InputMasks masks) {
  Names read;
  for (const QuerySource& source : query.sources()) {
    if (source.name == input || source.name.starts_with(input + " "))
      read.append_range(source.fields);
  }
  std::erase_if(masks, [&](const auto& mask) {
    return mask.first != kAnyColumn &&
           std::ranges::none_of(read, std::bind_front(IsWithin, mask.first));
  });
  return masks;
}

}  // namespace

bool FollowMasks(const BuildRecord& last, const Query& query, BuildRecord& next) {
  const bool changed = std::ranges::any_of(next.inputs, [&](const auto& input) {
    const auto& [name, now] = input;
    const auto old = last.inputs.find(name);
    if (old == last.inputs.end() || old->second.masks == now.masks) return false;
    // An earlier definition may have read any column.
    return (last.definition != next.definition) ||
           MasksRead(query, name, old->second.masks) != MasksRead(query, name, now.masks);
  });
  next.masks = changed ? RandomUuid() : last.masks;
  next.purge_due = changed || last.purge_due;
  return changed;
}

Status CheckMayForget(Table& stored, const BuildOptions& options) {
  const HistoryTable* const history = HistoryTable::Of(stored);
  SPILE_ASSIGN(const std::vector<Tag> tags,
               TagsOf(history != nullptr ? history->versions() : stored));
  if (!tags.empty()) {
    return Fail(ErrorKind::kData,
                "the tag {0} holds values from before the masks of an input changed. Save what you "
                "need of it, and run `spile tag {0} --remove`",
                tags.front().name);
  }
  if (history == nullptr || options.take_over) return {};
  return Fail(ErrorKind::kData, Remedy::kReload,
              "its versions hold values from before the masks of an input changed; start its "
              "history anew, which removes them all");
}

Result<Built> PurgeBuilt(const TableName& name, Destination& destination, Applied applied,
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
  return Built{.applied = applied};
}

}  // namespace spile::model
