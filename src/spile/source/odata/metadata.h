#pragma once

#include <memory>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "spile/source/source.h"

namespace spile::odata {

/// The columns in which ODP says what kind of change a record is.
inline constexpr char kChangeMode[] = "ODQ_CHANGEMODE";
inline constexpr char kChangeCounter[] = "ODQ_ENTITYCNTR";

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

inline std::vector<Column> ColumnsOf(const std::vector<Property>& properties) {
  return {std::from_range, std::views::transform(properties, &Property::column)};
}

/// Something that a service lets one read, as its metadata describes it.
struct Resource {
  enum class Kind { kSet, kView, kFunction };

  std::string name;
  std::string label;
  Kind kind = Kind::kSet;
  bool v4 = false;
  bool c4c = false;
  std::vector<Property> properties;
  Names key;
  Names notes;
  std::vector<ParentLink> parents;  ///< By their sets' names.

  std::vector<Property> parameters;
  std::string navigation;  ///< From a view's parameters to its rows.
  bool collection = true;  ///< False for a function that returns one value.
  bool primitive = false;  ///< A function whose values have no properties.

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

  bool IsOdp() const { return Find(kChangeMode) != nullptr; }

  /// Whether it is read without proofs. SAP's own frameworks serve ODP and aggregates, where a test
  /// would start an extraction or change the rows. A function is called only as the table says.
  bool IsTrusted() const { return IsOdp() || aggregates || kind == Kind::kFunction; }
};

/// A service's `$metadata`, v2 or v4. Documents that it refers to are never fetched.
class Metadata {
 public:
  static Result<std::shared_ptr<const Metadata>> Parse(std::string_view xml);

  virtual ~Metadata() = default;

  virtual bool v4() const = 0;

  /// The entity sets, parameterised views and functions that a GET can read.
  virtual std::vector<Listing> List() const = 0;

  /// Finds one of those by name, in any letter case.
  virtual Result<Resource> Find(std::string_view name) const = 0;
};

}  // namespace spile::odata
