#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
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

  /// Which of the rows that pass a table's filters are needed. It holds only if all of those
  /// filters do, and if the columns of `order` are the table's.
  struct Share {
    std::optional<int64_t> limit;  ///< If not set, the rows are only counted.
    std::vector<std::pair<std::string, bool /*descending*/>> order;

    bool operator==(const Share&) const = default;
  };

  std::optional<Names> columns;  ///< Every name that may be a column, in lower case; or all.
  std::vector<Filter> filters;   ///< The query reads no row of a table that fails one of these.
  bool rows = true;              ///< False for SHOW TABLES and DESCRIBE.
  std::map<TableReference, Share> shares;  ///< Of the tables that are not needed whole.
};

/// `text` must be one SELECT. `max_rows` is how many rows of its result are read at most.
Result<ScanPushdown> ParseScanPushdown(std::string_view text,
                                       std::optional<int64_t> max_rows = std::nullopt);

}  // namespace spile::sql
