#include <algorithm>
#include <unordered_set>

#include <arrow/array/array_base.h>
#include <arrow/compute/cast.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/writer.h>
#include <parquet/properties.h>

#include "spile/core/arrow_result.h"
#include "spile/core/cell.h"
#include "spile/stage/part.h"
#include "spile/stage/part_footer.h"

namespace spile {
namespace {

constexpr int64_t kPageBytes = 128 << 10;
constexpr int64_t kDictionaryBytes = 256 << 10;
constexpr int64_t kOrdinaryWidth = 128;
constexpr int64_t kSampleRows = 1000;

bool IsDictionary(const std::shared_ptr<arrow::Field>& field) {
  return field->type()->id() == arrow::Type::DICTIONARY;
}

bool Fits(const std::shared_ptr<arrow::Field>& given, const std::shared_ptr<arrow::Field>& wanted) {
  return given->type()->Equals(
      IsDictionary(given) ? arrow::dictionary(arrow::int32(), wanted->type()) : wanted->type());
}

/// Hashing a value costs more than compressing it, so a dictionary pays only if most values repeat.
bool RepeatsOften(const std::vector<Batch>& sample, int index) {
  const arrow::DataType& type = *sample.front()->column(index)->type();
  if (IsDictionary(sample.back()->schema()->field(index))) return true;
  const bool bytes = arrow::is_binary_like(type.id());
  if (!bytes && !IsExactNumber(type) && !arrow::is_temporal(type.id())) return false;
  std::unordered_set<uint64_t> distinct;
  int64_t seen = 0;
  for (const Batch& batch : sample) {
    const auto column = batch->column(index);
    for (int64_t row = 0; row < column->length() && seen < kSampleRows; ++row) {
      if (column->IsNull(row)) continue;
      ++seen;
      distinct.insert(bytes ? std::hash<std::string_view>()(CellBytes(*column, row))
                            : static_cast<uint64_t>(CellNumber(*column, row)));
    }
  }
  return std::ssize(distinct) * 4 <= seen;
}

std::shared_ptr<parquet::WriterProperties> PropertiesFor(const std::vector<Batch>& sample,
                                                         bool zstd) {
  // Every column keeps several buffers of a page's size, so a wide table gets smaller pages.
  const int64_t narrowing = sample.empty() ? 1 : 1 + sample.front()->num_columns() / kOrdinaryWidth;
  parquet::WriterProperties::Builder properties;
  properties.compression(zstd ? parquet::Compression::ZSTD : parquet::Compression::SNAPPY)
      ->enable_store_decimal_as_integer()
      ->max_row_group_length(kRowsPerGroup)
      ->write_batch_size(8192)
      ->data_pagesize(kPageBytes / narrowing)
      ->max_rows_per_page(parquet::kDefaultMaxRowsPerPage / narrowing)
      ->dictionary_pagesize_limit(kDictionaryBytes)
      ->disable_write_page_index()
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
      ->disable_dictionary();
  for (int i = 0; !sample.empty() && i < sample.front()->num_columns(); ++i) {
    if (RepeatsOften(sample, i)) properties.enable_dictionary(sample.front()->column_name(i));
  }
  return properties.build();
}

class ParquetWriter final : public PartWriter {
 public:
  ParquetWriter(std::string path, std::shared_ptr<arrow::io::OutputStream> file, Schema schema,
                bool parallel)
      : part_{std::move(path)},
        file_(std::move(file)),
        schema_(std::move(schema)),
        parallel_(parallel) {}

  int64_t rows() const override { return part_.rows; }

  Status Write(const Batch& batch) override {
    if (batch->num_rows() == 0) return {};
    if (!std::ranges::equal(batch->schema()->fields(), schema_->fields(), Fits)) {
      return Fail(ErrorKind::kData, "the columns of a batch differ from those of {}", part_.path);
    }
    part_.rows += batch->num_rows();
    // Dictionaries need a row group of their own, which is not worth it for a few rows.
    arrow::ArrayVector columns = batch->columns();
    arrow::FieldVector fields = schema_->fields();
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i]->type_id() != arrow::Type::DICTIONARY) continue;
      if (batch->num_rows() < kRowsPerGroup / 4) {
        SPILE_ASSIGN(columns[i], FromArrow(arrow::compute::Cast(*columns[i], fields[i]->type())));
      }
      fields[i] = fields[i]->WithType(columns[i]->type());
    }
    pending_.push_back(arrow::RecordBatch::Make(arrow::schema(fields), batch->num_rows(), columns));
    return part_.rows < kSampleRows && SampleBytes() < kBytesPerGroup ? Status() : Encode();
  }

  Result<Part> Finish() override {
    SPILE_TRY(Encode());
    SPILE_TRY(FromArrow(writer_->AddKeyValueMetadata(
        arrow::key_value_metadata({kSparkVersionKey}, {kSparkVersion}))));
    SPILE_TRY(FromArrow(writer_->Close()));
    SPILE_ASSIGN(part_.bytes, FromArrow(file_->Tell()));
    SPILE_TRY(FromArrow(file_->Close()));
    return part_;
  }

 private:
  int64_t SampleBytes() const {
    int64_t bytes = 0;
    for (const Batch& batch : pending_) bytes += arrow::util::TotalBufferSize(*batch);
    return bytes;
  }

  Status Encode() try {
    if (!writer_) {
      SPILE_ASSIGN(
          writer_,
          FromArrow(parquet::arrow::FileWriter::Open(
              *schema_, arrow::default_memory_pool(), file_,
              PropertiesFor(pending_, part_.path.contains(".zstd.")),
              parquet::ArrowWriterProperties::Builder().set_use_threads(parallel_)->build())));
    }
    for (const Batch& batch : std::exchange(pending_, {})) {
      const bool alone = std::ranges::any_of(batch->schema()->fields(), IsDictionary);
      if (group_bytes_ >= kBytesPerGroup || (alone && group_bytes_ > 0)) {
        SPILE_TRY(FromArrow(writer_->NewBufferedRowGroup()));
        group_rows_ = group_bytes_ = 0;
      }
      SPILE_TRY(FromArrow(writer_->WriteRecordBatch(*batch)));
      const int64_t bytes = arrow::util::ReferencedBufferSize(*batch).ValueOr(0);
      group_rows_ += batch->num_rows();
      group_bytes_ += bytes;
      if (group_rows_ >= kRowsPerGroup) {  // Parquet begins a new group by itself.
        group_rows_ %= kRowsPerGroup;
        group_bytes_ = bytes * group_rows_ / batch->num_rows();
      }
      if (alone) group_bytes_ = kBytesPerGroup;
    }
    return {};
  } catch (const std::exception& error) {
    return Fail(ErrorKind::kStorage, "{}", error.what());
  }

  Part part_;
  std::shared_ptr<arrow::io::OutputStream> file_;
  Schema schema_;
  bool parallel_;
  std::vector<Batch> pending_;  ///< The first rows wait until they can show which values repeat.
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  int64_t group_rows_ = 0;
  int64_t group_bytes_ = 0;
};

}  // namespace

Result<std::unique_ptr<PartWriter>> PartWriter::Make(const std::shared_ptr<Storage>& storage,
                                                     Schema schema, bool parallel) {
  std::string path = NewPartPath(*storage);
  SPILE_ASSIGN(auto file, storage->Create(path));
  return std::make_unique<ParquetWriter>(std::move(path), std::move(file), std::move(schema),
                                         parallel);
}

}  // namespace spile
