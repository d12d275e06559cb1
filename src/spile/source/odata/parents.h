#pragma once

#include <string>
#include <vector>

#include "spile/source/odata/resource.h"

namespace spile::odata {

/// A navigation property that leads from each row of a set to many of another.
struct Navigation {
  std::string set;
  Names key;              ///< Of that set.
  Names foreign_key;      ///< The other's columns that hold it, if a referential constraint says.
  bool cascades = false;  ///< Deleting the row deletes those that it leads to.
};

/// Of the ways that lead to `child`, those that begin at its headers. Others begin at a customer, a
/// currency or the like, whose rows stay as they are when the child's change.
std::vector<ParentLink> ParentsAmong(std::vector<Navigation> ways, const Resource& child);

}  // namespace spile::odata
