#include "spile/core/row_texts.h"

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>

#include "spile/core/cell.h"

namespace spile {

RowTexts::RowTexts(const arrow::RecordBatch& batch)
    : columns_(batch.columns()), converted_(columns_.size()), cells_(columns_.size()) {}

RowView RowTexts::At(int64_t row) {
  for (size_t index = 0; index < columns_.size(); ++index) {
    const arrow::Array& column = *columns_[index];
    if (column.type_id() == arrow::Type::STRING) {
      cells_[index] = static_cast<const arrow::StringArray&>(column)[row];
    } else {
      cells_[index] = converted_[index] = CellText(column, row);
    }
  }
  return cells_;
}

}  // namespace spile
