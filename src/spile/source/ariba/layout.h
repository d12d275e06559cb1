#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "spile/source/source.h"

namespace spile::ariba {

/// The only member of a date object.
inline constexpr std::string_view kDayMember = "Day";

/// A record or one of its fields, at any depth.
struct Shape {
  enum class Kind {
    kScalar,
    kDay,  ///< A date object, which holds 1970-01-01 where there is no date.
    kAny,  ///< Text as it is, and anything else as JSON.
    kStruct,
    kList,
  };

  std::string name;  ///< A list's element has the list's, in which Ariba may wrap it.
  Kind kind = Kind::kAny;
  Type leaf;                   ///< Null for structs and lists.
  std::string source_type;     ///< As the schema calls it.
  std::vector<Shape> members;  ///< By name; or a list's one element.

  Type ArrowType() const;
};

/// Gives the JSON schema of the elements of a list that the template's schema leaves blank, by the
/// list's dotted name. Empty if it is unknown.
using ElementSchemas = std::function<Result<std::string>(const std::string& list)>;

/// Reads the JSON schema of a template's records.
Result<Shape> ParseShape(std::string_view schema, TypeMapping mapping,
                         const ElementSchemas& elements);

/// Leads from a record to a field, by the place of each struct's member.
using Path = std::vector<size_t>;

/// Which columns a template's records give.
struct Layout {
  Shape record;
  std::vector<Column> columns;
  std::map<std::string, Path> paths;  ///< By column.
  Names key;

  /// The fields of Ariba's key that the template does not select. If any, there is no key.
  Names unselected_key;
};

/// Applies a table's `key`, `types` and `flatten`. A key field within a struct gets a plain column
/// of its own, named as `flatten` would name it.
Result<Layout> MakeLayout(Shape record, const Names& source_key, const ObjectSettings& settings);

}  // namespace spile::ariba
