#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "spile/importer/unknowns.h"

// Filters in OData's and ABAP's syntax. An error is a clause that follows "its filter".
namespace spile::importer {

/// A filter, split into its watermark and the fixed `rest`.
struct Window {
  std::string rest;
  Names watermarks;  ///< A row is read if any of these is newer.
  Micros overlap = 0;
  std::vector<const Unknown*> bounds;
};

/// Fails unless all that varies in `filter` is a watermark: a lower bound that an earlier run left,
/// and upper bounds on the same column.
Result<Window> TakeWatermark(std::string_view filter, const Unknowns& unknowns);

/// These two give a condition for `where`. Every constant is quoted, and so takes its column's
/// type.
Result<std::string> AbapToSql(std::string_view filter);
Result<std::string> ODataToSql(std::string_view filter);

/// `name` as SQL, in quotes if it needs them.
std::string SqlName(std::string_view name);

}  // namespace spile::importer
