#pragma once

#include <cstdint>
#include <string>
#include <vector>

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

}  // namespace spile::csv
