#include "spile/worker/rows.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "spile/core/cell.h"
#include "spile/core/csv.h"

namespace spile::server {

Json SchemaJson(const arrow::Schema& schema) {
  return Json::Array(schema.fields(), [](const auto& field) {
    return Json::Object({{"name", field->name()}, {"type", TypeName(*field->type())}});
  });
}

Result<Json::Members> TakeRows(int64_t limit,
                               const std::function<Status(const BatchSink&)>& produce) {
  constexpr size_t kMaxBytes = size_t{16} << 20;
  Json columns = Names();
  std::vector<Json> rows;
  size_t bytes = 0;
  bool truncated = false;
  const Status produced = produce([&](const Batch& batch) -> Status {
    columns = SchemaJson(*batch->schema());
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      truncated = std::ssize(rows) == limit || bytes > kMaxBytes;
      if (truncated) return Fail(ErrorKind::kInterrupted, "enough rows");
      rows.push_back(Json::Array(batch->columns(),
                                 [&](const auto& column) { return Json(CellText(*column, row)); }));
      bytes += rows.back().text().size();
    }
    return {};
  });
  if (!truncated) SPILE_TRY(produced);
  return Json::Members{{"columns", columns}, {"rows", rows}, {"truncated", truncated}};
}

std::string CsvOf(const arrow::RecordBatch& batch, bool with_header) {
  const CsvStyle style{.escape_formulas = true};
  std::string text;
  for (int64_t row = with_header ? -1 : 0; row < batch.num_rows(); ++row) {
    for (int at = 0; at < batch.num_columns(); ++at) {
      const arrow::Array& column = *batch.columns()[at];
      const bool number = IsExactNumber(*column.type()) || arrow::is_floating(column.type_id());
      if (at > 0) text += style.delimiter;
      AppendCsvCell(row < 0 ? batch.column_name(at) : CellText(column, row), row < 0 || !number,
                    style, text);
    }
    text += '\n';
  }
  return text;
}

}  // namespace spile::server
