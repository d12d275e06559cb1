#include "spile/source/odata/parents.h"

#include <algorithm>

namespace spile::odata {
namespace {

bool IsStrictSubset(const Names& some, const Names& all) {
  return !some.empty() && some.size() < all.size() &&
         std::ranges::all_of(some, [&](const std::string& name) { return Contains(all, name); });
}

/// The columns of `child` that name its header; empty if `descent` begins at no header.
Names HeaderColumns(const Descent& descent, const Resource& child) {
  const bool c4c = descent.key == Names{"ObjectID"} && child.Find("ParentObjectID") != nullptr;
  const Names usual = c4c ? Names{"ParentObjectID"} : descent.key;
  const Names& columns = descent.held_in.empty() ? usual : descent.held_in;
  const bool declared = descent.cascades && !descent.held_in.empty();
  const bool owned = declared || (c4c && columns == usual) || IsStrictSubset(columns, child.key);
  const bool usable = std::ranges::all_of(columns, [&](const std::string& name) {
    return child.Find(name) != nullptr && child.Find(name)->column.filterable;
  });
  return owned && usable && columns.size() == descent.key.size() ? columns : Names();
}

}  // namespace

std::vector<ParentLink> ParentsAmong(std::vector<Descent> descents, const Resource& child) {
  if (std::ranges::any_of(descents, &Descent::cascades)) {
    std::erase_if(descents, [](const Descent& descent) { return !descent.cascades; });
  }
  std::vector<ParentLink> parents;
  for (const Descent& descent : descents) {
    const Names columns = HeaderColumns(descent, child);
    const auto repeats = [&](const ParentLink& known) {
      return known.object == descent.set && known.columns == columns;
    };
    if (columns.empty() || std::ranges::any_of(parents, repeats)) continue;
    parents.push_back({descent.set, columns, descent.key});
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
