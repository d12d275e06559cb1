#include "spile/model/mask_change.h"

#include <algorithm>

#include <nlohmann/json.hpp>

namespace spile::model {

void FollowMasks(const BuildRecord& last, BuildRecord& next) {
  const bool changed = std::ranges::any_of(next.inputs, [&](const auto& input) {
    const auto old = last.inputs.find(input.first);
    return old != last.inputs.end() && old->second.masks != input.second.masks;
  });
  next.masks = changed ? RandomUuid() : last.masks;
  next.purge_due = changed || last.purge_due;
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
