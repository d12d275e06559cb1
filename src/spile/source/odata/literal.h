#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spile/core/column_builder.h"
#include "spile/source/odata/metadata.h"

namespace spile::odata {

enum class Outcome {
  kExact,
  kCut,         ///< Appended without its digits beyond the microsecond.
  kShifted,     ///< Appended, taking ticks with an offset as local time.
  kImpossible,  ///< A date or time that no calendar has. Nothing was appended.
  kDoesNotFit,  ///< The column's type cannot hold it. Nothing was appended.
};

/// Appends a value as JSON or Atom spell it. The column may have another type than `edm` implies.
Outcome AppendValue(std::string_view text, Edm edm, ColumnBuilder& column);

/// Spells a `CellText` of `property` for a URL. Not yet percent-encoded.
std::string ToLiteral(const Property& property, std::string_view value, bool v4);

/// The text inside a URL literal, without its quotes, prefix or suffix; nothing for `null`.
std::optional<std::string> FromLiteral(std::string_view literal);

/// Cuts at each `separator` that stands outside single quotes.
Names SplitOutsideQuotes(std::string_view text, char separator);

/// The names and values in the decoded `.../Set(A='x',B=2)`. `Set('x')` has one, with no name.
std::vector<std::pair<std::string, std::optional<std::string>>> ParseKeyPredicate(
    std::string_view url);

}  // namespace spile::odata
