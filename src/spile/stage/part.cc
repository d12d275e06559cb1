#include "spile/stage/part.h"

#include <algorithm>
#include <set>

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/core/arrow_result.h"

namespace spile {
namespace {

arrow::Result<std::shared_ptr<arrow::Array>> CastColumn(const std::shared_ptr<arrow::Array>& column,
                                                        const Type& type) {
  if (column->type()->Equals(arrow::dictionary(arrow::int32(), type))) return column;
  return arrow::compute::Cast(*column, type);
}

}  // namespace

PartSeries::PartSeries(std::shared_ptr<Storage> storage, Schema schema, int64_t rows_each)
    : storage_(std::move(storage)), schema_(std::move(schema)), rows_each_(rows_each) {}

PartSeries::~PartSeries() { DiscardParts(*storage_, parts_); }

Status PartSeries::Write(const Batch& batch) {
  for (int64_t done = 0; done < batch->num_rows();) {
    if (!writer_) {
      SPILE_ASSIGN(writer_, PartWriter::Make(storage_, schema_, /*parallel=*/true));
    }
    const Batch slice = batch->Slice(done, rows_each_ - writer_->rows());
    SPILE_TRY(writer_->Write(slice));
    done += slice->num_rows();
    if (writer_->rows() == rows_each_) SPILE_TRY(FinishPart());
  }
  return {};
}

Result<std::vector<Part>> PartSeries::Take() {
  if (writer_) SPILE_TRY(FinishPart());
  return std::exchange(parts_, {});
}

Status PartSeries::FinishPart() {
  SPILE_ASSIGN(Part part, std::exchange(writer_, nullptr)->Finish());
  parts_.push_back(std::move(part));
  return {};
}

Status CheckColumnNames(const arrow::Schema& schema) {
  std::set<std::string> seen;
  for (const auto& field : schema.fields()) {
    const std::string& name = field->name();
    if (name.empty() || name.find_first_of(" \t\n,;{}()=") != std::string::npos) {
      return Fail(ErrorKind::kData,
                  "a column cannot be called '{}': Delta Lake forbids empty names, blanks and "
                  ",;{{}}()= in them; give it another name with `rename`",
                  Abbreviate(name));
    }
    if (Lower(name).starts_with("_spile_")) {
      return Fail(ErrorKind::kData, "the column name {} is reserved; change it with `rename`",
                  name);
    }
    if (!seen.insert(Lower(name)).second) {
      return Fail(ErrorKind::kData,
                  "two columns are called {}, ignoring letter case; give one another name with "
                  "`rename`",
                  Abbreviate(name));
    }
  }
  return {};
}

std::string NewPartPath(const Storage& storage) {
  return Format("part-{}.{}.parquet", RandomUuid(), storage.compression);
}

bool IsPartPath(std::string_view path) {
  constexpr size_t kStemLength = 41;  // With a UUID.
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const std::string_view ending = name.substr(std::min(kStemLength, name.size()));
  return name.starts_with("part-") && (ending == ".snappy.parquet" || ending == ".zstd.parquet");
}

void DiscardParts(Storage& storage, const std::vector<Part>& parts) {
  for (const Part& part : parts) {
    const Status removed = storage.Remove(part.path);
    if (!removed && removed.error().kind == ErrorKind::kUnavailable) return;
  }
}

int64_t RowsOf(const std::vector<Part>& parts) {
  int64_t rows = 0;
  for (const Part& part : parts) rows += part.rows;
  return rows;
}

Result<Names> LocalCopies(Storage& storage, const std::vector<Part>& parts) {
  return LocalColumns(storage, parts, {}, {});
}

Result<Batch> Conform(const Batch& batch, const Schema& schema) {
  if (batch->schema()->Equals(*schema)) return batch;
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  for (const auto& field : schema->fields()) {
    const auto own = FindField(*batch->schema(), field->name());
    const auto column =
        FromArrow(own ? CastColumn(batch->GetColumnByName(own->name()), field->type())
                      : arrow::MakeArrayOfNull(field->type(), batch->num_rows()),
                  ErrorKind::kData);
    if (!column) return WithContext("column " + field->name(), column.error());
    fields.push_back(field->WithType((*column)->type()));
    columns.push_back(*column);
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), batch->num_rows(),
                                  std::move(columns));
}

std::shared_ptr<arrow::Field> FindField(const arrow::Schema& schema, std::string_view name) {
  const auto found = std::ranges::find_if(
      schema.fields(), [&](const auto& field) { return EqualsIgnoringCase(field->name(), name); });
  return found == schema.fields().end() ? nullptr : *found;
}

}  // namespace spile
