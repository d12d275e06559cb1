#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "spile/sql/parse.h"

namespace spile::sql {

/// The columns and rows that a query needs from its tables. When in doubt, it needs everything.
struct ScanPushdown {
  struct Filter {
    TableReference table;  ///< In lower case.
    Condition condition;   ///< Not yet bound. It holds only if its columns are the table's.
    bool typed = false;    ///< A constant has a type, to which DuckDB would cast a text column.
  };

  std::optional<Names> columns;  ///< Every name that may be a column, in lower case; or all.
  std::vector<Filter> filters;   ///< The query reads no row of a table that fails one of these.
  bool rows = true;              ///< False for SHOW TABLES and DESCRIBE.
};

/// `text` must be one SELECT.
Result<ScanPushdown> ParseScanPushdown(std::string_view text);

}  // namespace spile::sql
