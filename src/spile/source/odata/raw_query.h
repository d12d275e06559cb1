#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spile/http/settings.h"
#include "spile/source/odata/resource.h"
#include "spile/source/source.h"

namespace spile::odata {

/// A table's `query`: OData options as the user wrote them.
struct RawQuery {
  Names columns;
  std::string filter;
  std::vector<Ordering> order;
  std::optional<int64_t> top;
  int64_t skip = 0;
  http::Fields others;  ///< Go with every request.

  bool IsWindow() const { return top || skip > 0; }
  std::string Bracketed() const { return filter.empty() ? "" : "(" + filter + ")"; }
};

/// Takes options encoded or not. Those that would change the shape of rows are refused.
Result<RawQuery> ParseRawQuery(std::string_view text, const Resource& resource);

/// What a `$filter` promises of each row, so that a service that ignores it is found out. Operands
/// of its outermost `and` that are more than comparisons and text searches promise nothing.
Condition ImpliedBy(std::string_view filter, const Resource& resource, bool c4c);

/// Whether that is all that the filter says.
bool IsAllImplied(std::string_view filter, const Resource& resource, bool c4c);

}  // namespace spile::odata
