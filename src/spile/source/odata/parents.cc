#include "spile/source/odata/parents.h"

#include <algorithm>

namespace spile::odata {
namespace {

bool IsStrictSubset(const Names& some, const Names& all) {
  return !some.empty() && some.size() < all.size() &&
         std::ranges::all_of(some, [&](const std::string& name) { return Contains(all, name); });
}

/// The columns of `child` that name its header; empty if `way` begins at no header.
Names HeaderColumns(const Navigation& way, const Resource& child) {
  const bool c4c = way.key == Names{"ObjectID"} && child.Find("ParentObjectID") != nullptr;
  const Names usual = c4c ? Names{"ParentObjectID"} : way.key;
  const Names& columns = way.foreign_key.empty() ? usual : way.foreign_key;
  const bool declared = way.cascades && !way.foreign_key.empty();
  const bool owned = declared || (c4c && columns == usual) || IsStrictSubset(columns, child.key);
  const bool usable = std::ranges::all_of(columns, [&](const std::string& name) {
    return child.Find(name) != nullptr && child.Find(name)->column.filterable;
  });
  return owned && usable && columns.size() == way.key.size() ? columns : Names();
}

}  // namespace

std::vector<ParentLink> ParentsAmong(std::vector<Navigation> ways, const Resource& child) {
  if (std::ranges::any_of(ways, &Navigation::cascades)) {
    std::erase_if(ways, [](const Navigation& way) { return !way.cascades; });
  }
  std::vector<ParentLink> parents;
  for (const Navigation& way : ways) {
    const Names columns = HeaderColumns(way, child);
    const auto repeats = [&](const ParentLink& known) {
      return known.object == way.set && known.columns == columns;
    };
    if (columns.empty() || std::ranges::any_of(parents, repeats)) continue;
    parents.push_back({way.set, columns, way.key});
  }
  // An order and its item may both own a schedule line. Of a material and a plant, only one owns
  // their pair, and nothing says which.
  std::ranges::sort(parents, {}, [](const ParentLink& parent) { return parent.columns.size(); });
  const auto rivals = [](const ParentLink& upper, const ParentLink& lower) {
    return !IsStrictSubset(upper.columns, lower.columns);
  };
  if (std::ranges::adjacent_find(parents, rivals) != parents.end()) parents.clear();
  return parents;
}

}  // namespace spile::odata
