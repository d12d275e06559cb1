#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "spile/core/condition.h"
#include "spile/source/abap/read_table/rows.h"

namespace spile::abap {

// The classic function cuts every value to its dictionary length, which leaves no room for a sign,
// a point or half of a RAW. Its conditions see whole values, though, and so can tell what was cut.

/// One column of a page, as the classic function gave it.
struct DamagedColumn {
  const Field& field;
  std::span<std::string_view> cells;
  const Rows& owner;  ///< Keeps the recovered values.

  /// Reads the column again where `also` holds, giving each row's index and cell.
  using Found = std::vector<std::pair<size_t, std::string>>;
  std::function<Result<Found>(const Condition& also)> probe;
};

/// Whether a cell from the classic function may have lost something.
bool MayBeCut(const Field& field, StorageType storage, std::string_view cell);

/// Restores the cells of `suspects`. If that fails or takes too many calls, returns some of the
/// rows that remain cut.
Result<std::vector<size_t>> Recover(const DamagedColumn& column,
                                    const std::vector<size_t>& suspects);

}  // namespace spile::abap
