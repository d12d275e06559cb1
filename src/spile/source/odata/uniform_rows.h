#pragma once

#include <string>
#include <string_view>

#include "spile/source/odata/row_builder.h"

namespace spile::odata {

/// A fast path through a JSON page. Its rows nearly always differ in nothing but their values, so
/// the first serves as a pattern for the others, and no name need be parsed again.
///
/// Gives `builder` the leading rows that fit the pattern, which may be none, and returns the page
/// without them for a parser to finish. That lies at the end of `body`, which is overwritten, and
/// must have simdjson's padding.
std::string_view TakeUniformRows(std::string& body, const Layout& layout, RowBuilder& builder);

}  // namespace spile::odata
