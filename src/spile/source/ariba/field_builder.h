#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spile/core/column_builder.h"
#include "spile/source/ariba/layout.h"

namespace spile::ariba {

/// Builds the array of one field. Values come by rising row, and a row that gets none is null,
/// so the many fields that Ariba leaves out cost nothing.
struct FieldBuilder {
  FieldBuilder(const Shape& shape, const FieldBuilder* parent);

  /// Selects this field and all within it.
  void SelectAll();

  /// Makes the rows before `row` null unless they have a value. False if `row` has one already.
  bool PadTo(int64_t row) {
    if (length() < row) [[unlikely]] {
      Pad(row);
    }
    return length() == row;
  }

  int64_t length() const { return cells ? cells->length() : std::ssize(valid); }

  /// Where the value being read stands, such as `Items[2].Price`. Lists count from one.
  std::string DottedPath() const;

  /// Finishes `rows` rows into `array`, here and in each member.
  Status Finish(int64_t rows);

  const Shape& shape;
  const FieldBuilder* parent;
  std::vector<std::unique_ptr<FieldBuilder>> members;
  bool wanted = false;          ///< Some or all of it is selected.
  bool whole = false;           ///< All of it is selected.
  const Column* key = nullptr;  ///< Its column, if that is part of the key.

  std::optional<ColumnBuilder> cells;  ///< Of a leaf.
  std::vector<uint8_t> valid;          ///< Of a struct or list.
  std::vector<int32_t> offsets = {0};  ///< Of a list.
  int32_t elements = 0;                ///< Of a list, in all rows.

  /// Which member followed each one last time, and at the end which came first. Records nearly
  /// always repeat their order, so one comparison replaces a search.
  std::vector<size_t> successors;

  std::shared_ptr<arrow::Array> array;

 private:
  void Pad(int64_t rows);
};

}  // namespace spile::ariba
