#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spile/core/column.h"
#include "spile/core/decimal.h"

namespace spile {

/// The exact text of a cell, or nothing for null: plain digits with all of a decimal's scale,
/// `true`, ISO 8601 dates and UTC timestamps, and binary as hex. `ColumnBuilder::AppendText` reads
/// it back, and keys, positions and conditions are written down in this form.
std::optional<std::string> CellText(const arrow::Array& array, int64_t row);

/// The stored number of a cell that is not null: an integer, a decimal's unscaled value, a date's
/// days, a timestamp's microseconds, or a boolean as 0 or 1.
Int128 CellNumber(const arrow::Array& array, int64_t row);

/// The bytes of a text or binary cell.
std::string_view CellBytes(const arrow::Array& array, int64_t row);

/// The value of a float or double cell.
double CellFloat(const arrow::Array& array, int64_t row);

/// Orders two cells of one plain type: text by its bytes, and null before any value.
std::weak_ordering CompareCells(const arrow::Array& left, int64_t left_row,
                                const arrow::Array& right, int64_t right_row);

/// The `CellText` of each key column of one row.
using Key = std::vector<std::optional<std::string>>;

/// The key columns of one batch.
class KeyColumns {
 public:
  /// `batch` must hold every one of `names`.
  KeyColumns(const arrow::RecordBatch& batch, const Names& names);

  Key At(int64_t row) const;

  /// 128 bits that equal keys share, nulls included. Different keys collide with a chance of less
  /// than 10^-18 in ten billion rows. Not to be stored.
  Int128 Hash(int64_t row) const;

 private:
  std::vector<std::shared_ptr<arrow::Array>> columns_;
};

/// "SalesOrder=17, Item=10", for messages.
std::string DescribeKey(const Names& names, const Key& key);

/// The rows of `batch` whose flag in `keep` is set.
Result<Batch> KeepRows(const Batch& batch, const std::vector<bool>& keep);

/// The columns of `batch` called `names`, in that order.
Result<Batch> KeepColumns(const Batch& batch, const Names& names);

}  // namespace spile
