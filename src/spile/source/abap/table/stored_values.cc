#include "spile/source/abap/table/stored_values.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include "spile/core/calendar.h"
#include "spile/core/cell.h"

namespace spile::abap {
namespace {

std::string StoredInstant(const Field& field, Micros instant) {
  const std::string digits = FormatStamp(instant);
  const std::string fraction = Format("{:06}0", instant % kSecond);
  if (field.storage() == StorageType::kUtcLong) {
    return ReplaceAll(FormatTimestamp(instant).substr(0, 19), "T", " ") + "." + fraction;
  }
  return field.decimals == 0 ? digits : digits + "." + fraction.substr(0, field.decimals);
}

std::string InitialValue(const Field& field) {
  if (field.storage() == StorageType::kDate) return "00000000";
  return field.storage() == StorageType::kPacked ? FormatScaled(0, field.decimals) : "";
}

std::string StoredValue(const Field& field, const Column& column, const arrow::Array& cells,
                        int64_t row) {
  if (cells.IsNull(row)) return InitialValue(field);
  if (column.time_of_day) return ReplaceAll(CellBytes(cells, row), ":", "");
  switch (cells.type_id()) {
    case arrow::Type::TIMESTAMP:
      return StoredInstant(field, static_cast<Micros>(CellNumber(cells, row)));
    case arrow::Type::DATE32:
      return ReplaceAll(CellText(cells, row).value(), "-", "");
    case arrow::Type::BINARY:
      return Upper(CellText(cells, row).value());
    case arrow::Type::BOOL:
      return CellNumber(cells, row) == 0 ? "" : "X";
    default:
      return CellText(cells, row).value();
  }
}

}  // namespace

std::optional<std::vector<Names>> StoredValuesOf(const arrow::RecordBatch& rows,
                                                 const Layout& layout) {
  std::vector<Names> values(layout.columns.size());
  PageBuilder page(layout, rows.num_rows());
  for (size_t i = 0; i < values.size(); ++i) {
    const auto cells = rows.column(static_cast<int>(i));
    for (int64_t row = 0; row < rows.num_rows(); ++row) {
      values[i].push_back(StoredValue(*layout.fields[i], layout.columns[i], *cells, row));
    }
    const std::vector<std::string_view> texts(values[i].begin(), values[i].end());
    if (!page.Set(i, texts)) return std::nullopt;
  }
  const auto converted = page.Finish();
  const auto exactly = arrow::EqualOptions().signed_zeros_equal(false).use_schema(false);
  if (!converted || !(*converted)->Equals(rows, exactly)) return std::nullopt;
  return values;
}

}  // namespace spile::abap
