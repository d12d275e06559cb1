#include "spile/source/abap/table/page_builder.h"

#include <arrow/array/array_base.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <nlohmann/json.hpp>

#include "spile/core/cell.h"
#include "spile/core/surrogates.h"
#include "spile/source/abap/table/value.h"

namespace spile::abap {

PageBuilder::PageBuilder(const Layout& layout, int64_t rows)
    : layout_(layout), rows_(rows), arrays_(layout.columns.size() + 1) {}

Status PageBuilder::Set(size_t column, Cells cells) {
  const Column& described = layout_.columns[column];
  const bool in_key = Contains(layout_.key, described.name);
  ColumnBuilder builder(described.type);
  for (const auto& [row, error] :
       AppendValues(*layout_.fields[column], described, in_key, cells, builder)) {
    if (error == ValueError::kImpossible && !in_key) {
      Rescue(column, row, cells[row]);
      continue;
    }
    const std::string why = error == ValueError::kDoesNotFit
                                ? "which does not fit " + TypeName(*described.type)
                                : "and converting it could make two keys one";
    Refuse(
        column, row, cells[row],
        Format("{}; give it another type, such as `types: {{{}: string}}`", why, described.name));
  }
  SPILE_ASSIGN(arrays_[column], builder.Finish());
  // One look at all of a column's text spares each cell its own.
  const bool halved = builder.id() == arrow::Type::STRING &&
                      HasSurrogate(std::string_view(*arrays_[column]->data()->buffers[2]));
  return halved ? RescueSurrogates(column) : Status();
}

Status PageBuilder::RescueSurrogates(size_t column) {
  const arrow::Array& texts = *arrays_[column];
  const bool in_key = Contains(layout_.key, layout_.columns[column].name);
  ColumnBuilder builder(arrow::utf8());
  for (int64_t row = 0; row < rows_; ++row) {
    const std::string_view text = CellBytes(texts, row);
    if (texts.IsNull(row)) {
      builder.AppendNull();
    } else if (!HasSurrogate(text)) {
      builder.AppendBytes(text);
    } else if (in_key) {
      Refuse(column, row, text,
             "with half a character, and leaving that out could make two keys one; mend it in SAP, "
             "or set `key: []` for a full load without one");
      builder.AppendBytes(text);
    } else {
      Rescue(column, row, text);
      builder.AppendNull();
    }
  }
  SPILE_ASSIGN(arrays_[column], builder.Finish());
  return {};
}

void PageBuilder::Rescue(size_t column, int64_t row, std::string_view value) {
  rescued_[row][layout_.columns[column].name] = EscapeSurrogates(value);
}

void PageBuilder::Refuse(size_t column, int64_t row, std::string_view value, std::string_view why) {
  if (!fault_) fault_ = {column, row, Format("holds '{}', {}", Abbreviate(value), why)};
}

Result<Batch> PageBuilder::Finish() {
  ColumnBuilder rescued(arrow::utf8());
  for (const auto& [row, values] : rescued_) {
    while (rescued.length() < row) rescued.AppendNull();
    rescued.AppendBytes(nlohmann::json(values).dump());
  }
  while (rescued.length() < rows_) rescued.AppendNull();
  SPILE_ASSIGN(arrays_.back(), rescued.Finish());
  Batch batch = arrow::RecordBatch::Make(layout_.schema, rows_, std::move(arrays_));
  if (!fault_) return batch;
  const std::string row =
      layout_.key.empty()
          ? Format("row {} of a page", fault_->row + 1)
          : DescribeKey(layout_.key, KeyColumns(*batch, layout_.key).At(fault_->row));
  return Fail(ErrorKind::kData, "at {}, column {} {}", row, layout_.columns[fault_->column].name,
              fault_->what);
}

}  // namespace spile::abap
