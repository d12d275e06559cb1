#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "spile/source/source.h"

namespace spile::inline kit {

/// How many rows of so many columns to ask for, so that a page of a wide table stays small.
inline int64_t RowsPerPage(int64_t columns, int64_t max_rows) {
  constexpr int64_t kMaxCells = 400'000;
  return std::clamp<int64_t>(kMaxCells / std::max<int64_t>(columns, 1), 1, max_rows);
}

/// Adds `kDeleteColumn`, with one flag for each row.
Result<Batch> WithDeletes(const Batch& rows, const std::vector<bool>& deletes);

enum class Nulls { kSmallest, kLast };

/// Joins pages, of which there is at least one, and sorts their rows in memory. The sort is stable.
Result<Batch> SortRows(arrow::RecordBatchVector pages, const std::vector<Ordering>& order,
                       Nulls nulls);

}  // namespace spile::inline kit
