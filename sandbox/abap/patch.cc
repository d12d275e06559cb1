#include "sandbox/abap/patch.h"

namespace sandbox::abap {

void Patch::Set(const Row& row, const std::string& field, std::string_view text) {
  cells_[field][{row.id, row.item}] = text;
}

void Patch::Remove(const Row& row) { removed_.emplace(row.id, row.item); }

void Patch::Apply(Table& table) const {
  for (Field& field : table.fields) {
    if (!cells_.contains(field.name)) continue;
    field.get = [cells = cells_.at(field.name), derive = field.get](const Row& row) {
      const auto found = cells.find({row.id, row.item});
      return found == cells.end() ? derive(row) : found->second;
    };
  }
  if (removed_.empty()) return;
  table.holds = [removed = removed_, holds = table.holds](const Row& row) {
    return !removed.contains({row.id, row.item}) && (!holds || holds(row));
  };
}

}  // namespace sandbox::abap
