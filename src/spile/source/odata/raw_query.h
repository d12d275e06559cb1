#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spile/http/settings.h"
#include "spile/source/odata/metadata.h"

namespace spile::odata {

/// What a `$filter` promises of each row, so that a service that ignores it is found out.
struct ImpliedCondition {
  Condition condition;   ///< Never stricter than the filter.
  bool complete = true;  ///< The filter has only comparisons and text searches.
};

ImpliedCondition ImpliedBy(std::string_view filter, const Resource& resource);

/// A table's `query`: OData options as the user wrote them.
struct RawQuery {
  Names columns;
  std::string filter;
  ImpliedCondition implied;
  std::vector<Ordering> order;
  std::optional<int64_t> top;
  int64_t skip = 0;
  http::Fields others;  ///< Go with every request.

  bool IsWindow() const { return top || skip > 0; }
};

/// Takes options encoded or not. Those that would change the shape of rows are refused.
Result<RawQuery> ParseRawQuery(std::string_view text, const Resource& resource);

}  // namespace spile::odata
