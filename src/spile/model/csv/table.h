#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "spile/core/column.h"
#include "spile/model/csv/layout.h"

namespace spile::csv {

struct TableSettings {
  enum class Totals { kRefuse, kSkip, kKeep };

  Dialect dialect;
  int64_t header_line = 0;  ///< Zero to have it found.
  std::string null_value;
  Totals totals = Totals::kRefuse;  ///< For rows that look like sums of the others.
};

/// The names of a table's columns: its headings, made distinct.
Names ColumnNames(const Layout& layout);

/// Yields the rows below the header as text, in at least one batch, less whatever repeats the
/// header or its titles. Errors begin with the line at fault.
Status ReadRows(const std::string& path, const Layout& layout, const TableSettings& settings,
                const std::function<Status(const Batch&)>& sink);

}  // namespace spile::csv
