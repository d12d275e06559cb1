#pragma once

#include <optional>
#include <vector>

#include "spile/source/abap/table/page_builder.h"

namespace spile::abap {

/// The stored values that SAP most likely has for `rows`, column by column. Converting them gives
/// exactly `rows`; where it would not, as for a rescued date, there are none.
std::optional<std::vector<Names>> StoredValuesOf(const arrow::RecordBatch& rows,
                                                 const Layout& layout);

}  // namespace spile::abap
