#pragma once

#include "spile/source/odata/sample.h"

namespace spile::odata {

/// Whether a programmer might have written this number after `UP TO`.
bool IsTypicalCap(int64_t rows);

/// The columns of `resource` by which rows beyond a cap are likeliest to be found.
Names SearchColumns(const Resource& resource, const Resource& tried, const Names& key);

/// Looks for a cap where ranges of keys cannot: by a few filters on `columns`, which `scan` reads.
/// Gives a column whose filter brings a row that the `rows` rows of the scan lack.
Result<std::optional<std::string>> FindHiddenRows(const Scan& scan, int64_t rows,
                                                  const Names& columns, const Resource& tried,
                                                  bool c4c, Verdicts& verdicts,
                                                  const Context& context);

}  // namespace spile::odata
