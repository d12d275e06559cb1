#pragma once

#include <string>

#include "spile/source/odata/resource.h"
#include "spile/source/source.h"

namespace spile::odata {

/// The share of a condition that a service can run.
struct Filter {
  std::string text;   ///< A `$filter`, not yet percent-encoded; empty for every row.
  bool whole = true;  ///< Otherwise `text` lets through rows that the condition does not.
};

/// Translates the operands of an AND that the metadata allows, and leaves out the others.
Filter ToFilter(const Condition& condition, const Resource& resource, bool c4c);

/// The operands that `ToFilter` translates.
std::vector<Condition> Sendable(const Condition& condition, const Resource& resource, bool c4c);

/// Whether a range of keys can rest on this property.
bool CanBound(const Property& property);

/// The keys in `range`, compared column by column. No part of a bound may be null.
std::string RangeFilter(const KeyRange& range, const Names& key, const Resource& resource);

/// Joins filters with `and`, skipping empty ones.
std::string AllFilters(const Names& filters);

/// A column's path, as URLs name it.
std::string PathOf(const Resource& resource, std::string_view column);

}  // namespace spile::odata
