#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "spile/core/column.h"
#include "spile/model/csv/records.h"

namespace spile::csv {

/// Where a file's table begins, and how it is written.
struct Layout {
  Dialect dialect;
  std::vector<Record> titles;  ///< All above the header.
  Record header;
  size_t width = 0;     ///< Of a row, which may have more or fewer empty cells at its end.
  bool ruled = false;   ///< Lines of dashes belong to its frame.
  bool padded = false;  ///< Blanks around a value are there to align it.
};

/// Detects the layout from the file's first records. `header_line` is zero if it is not known.
Result<Layout> FindLayout(const std::string& path, const Dialect& given, int64_t header_line);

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
