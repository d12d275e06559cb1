#pragma once

#include <compare>
#include <cstdint>

#include <arrow/array/array_base.h>

#include "spile/core/cell.h"

namespace spile {

/// Orders two cells of one plain type: text by its bytes, and null before any value.
inline std::weak_ordering CompareCells(const arrow::Array& left, int64_t left_row,
                                       const arrow::Array& right, int64_t right_row) {
  if (left.IsNull(left_row) || right.IsNull(right_row)) {
    return left.IsValid(left_row) <=> right.IsValid(right_row);
  }
  switch (left.type_id()) {
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return CellBytes(left, left_row) <=> CellBytes(right, right_row);
    case arrow::Type::FLOAT:
    case arrow::Type::DOUBLE:
      return std::weak_order(CellFloat(left, left_row), CellFloat(right, right_row));
    default:
      return CellNumber(left, left_row) <=> CellNumber(right, right_row);
  }
}

}  // namespace spile
