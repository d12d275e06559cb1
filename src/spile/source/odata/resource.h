#pragma once

#include <string>
#include <vector>

#include "spile/source/source.h"

namespace spile::odata {

enum class Edm {
  kString,
  kBoolean,
  kInteger,  ///< Up to 32 bits.
  kInt64,
  kDecimal,
  kSingle,
  kDouble,
  kGuid,
  kBinary,
  kDateTime,
  kDateTimeOffset,
  kDate,
  kTime,  ///< v2's Time and v4's TimeOfDay.
  kDuration,
  kEnum,
  kJson,  ///< Collections, geography and untyped values, which are kept as JSON text.
};

/// Which filters a property takes, if it takes any.
enum class Restriction { kNone, kSingleValue, kMultiValue, kInterval };

/// A primitive value of a row, or a parameter.
struct Property {
  Column column;
  Names path;  ///< More than one name inside a complex value.
  Edm edm = Edm::kString;
  Restriction restriction = Restriction::kNone;
  bool required = false;         ///< In every filter; of a parameter, in every call.
  bool derived = false;          ///< Only rows of a derived type have it.
  bool outside_content = false;  ///< Atom moves it out of the entry's properties.
  bool converted = false;        ///< Its column holds another kind of value, with another order.
};

/// Something that a service lets one read, as its metadata describes it.
struct Resource {
  enum class Kind { kSet, kView, kFunction };

  std::string name;
  std::string label;
  Kind kind = Kind::kSet;
  bool v4 = false;
  std::vector<Property> properties;
  Names key;
  Names notes;
  std::vector<ParentLink> parents;  ///< By their sets' names.

  std::vector<Property> parameters;
  std::string navigation;  ///< From a view's parameters to its rows.
  bool collection = true;  ///< A function may return one value instead,
  bool primitive = false;  ///< and its values may have no properties.

  bool pageable = true;
  bool topable = true;
  bool countable = true;
  bool addressable = true;
  bool requires_filter = false;
  bool aggregates = false;  ///< `$select` groups and sums, so it changes the rows.
  bool tracks_changes = false;
  int64_t max_page_size = 0;  ///< Zero if none is stated.

  /// Null if there is no such column.
  const Property* Find(std::string_view column) const {
    for (const Property& property : properties) {
      if (property.column.name == column) return &property;
    }
    return nullptr;
  }
};

}  // namespace spile::odata
