#pragma once

#include <optional>
#include <string_view>

#include "spile/core/column_builder.h"
#include "spile/source/kit/xml.h"
#include "spile/source/odata/resource.h"

namespace spile::odata {

/// Types a value of the primitive `edm_name`, given the element that holds its facets. Nothing if
/// that is no primitive type with a value in rows.
std::optional<Property> TypePrimitive(std::string_view edm_name, pugi::xml_node facets);

enum class Outcome {
  kExact,
  kCut,         ///< Appended without its digits beyond the microsecond.
  kShifted,     ///< Appended, taking ticks with an offset as local time.
  kImpossible,  ///< A date or time that no calendar has. Nothing was appended.
  kDoesNotFit,  ///< The column's type cannot hold it. Nothing was appended.
};

/// Appends a value as JSON or Atom spell it. The column may have another type than `edm` implies.
Outcome AppendValue(std::string_view text, Edm edm, ColumnBuilder& column);

}  // namespace spile::odata
