#pragma once

#include <string>

#include "spile/source/odata/metadata.h"

namespace spile::odata {

/// The part of a condition that a service can run.
struct Filter {
  std::string text;              ///< A `$filter`, not yet percent-encoded; empty for every row.
  std::vector<Condition> terms;  ///< The operands of the outermost AND that `text` holds.
  bool whole = true;             ///< No operand was left out.
};

/// Translates the operands of an AND that the metadata allows, and leaves out the others.
Filter ToFilter(const Condition& condition, const Resource& resource);

/// Whether a range of keys can use this property.
bool CanBound(const Property& property);

/// The keys in `range`, compared column by column. No part of a bound may be null.
std::string RangeFilter(const KeyRange& range, const Names& key, const Resource& resource);

/// Joins filters with `and`, skipping empty ones.
std::string AllFilters(Names filters);

/// A column's path, as URLs name it.
std::string PathOf(const Resource& resource, std::string_view column);

}  // namespace spile::odata
