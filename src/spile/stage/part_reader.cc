#include <algorithm>
#include <numeric>

#include <arrow/record_batch.h>
#include <arrow/type_traits.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include "spile/core/parallel.h"
#include "spile/stage/part.h"
#include "spile/stage/part_footer.h"
#include "spile/stage/unreadable.h"
#include "spile/storage/remote_storage.h"

namespace spile {
namespace {

using parquet::arrow::FileReader;
using parquet::arrow::SchemaField;

constexpr int64_t kBatchRows = 8192;
constexpr size_t kParallelFetches = 8;

/// Fetching this much costs less than one more request.
constexpr int64_t kRequestBytes = 256 << 10;

enum class Reading { kFooter, kRows, kEncodedRows };

/// Whether every page of a column refers to a dictionary.
bool HasOnlyDictionaryPages(const parquet::FileMetaData& file, int column) {
  const auto plain = [](const parquet::PageEncodingStats& pages) {
    return pages.page_type != parquet::PageType::DICTIONARY_PAGE &&
           pages.encoding != parquet::Encoding::RLE_DICTIONARY &&
           pages.encoding != parquet::Encoding::PLAIN_DICTIONARY;
  };
  for (int group = 0; group < file.num_row_groups(); ++group) {
    const auto chunk = file.RowGroup(group)->ColumnChunk(column);
    if (!chunk->has_dictionary_page() || std::ranges::any_of(chunk->encoding_stats(), plain)) {
      return false;
    }
  }
  return true;
}

/// May throw.
Result<std::unique_ptr<FileReader>> OpenParquet(Storage& storage, const std::string& path,
                                                Reading reading) {
  RemoteStorage* const remote = reading == Reading::kFooter ? RemoteStorage::Of(storage) : nullptr;
  SPILE_ASSIGN(auto file, remote != nullptr ? remote->OpenRanges(path) : storage.Open(path));
  parquet::ReaderProperties file_properties;
  file_properties.enable_buffered_stream();
  file_properties.set_buffer_size(64 << 10);
  parquet::ArrowReaderProperties properties;
  properties.set_batch_size(kBatchRows);
  properties.set_pre_buffer(false);
  // Nanoseconds cannot reach the year 9999.
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  parquet::arrow::FileReaderBuilder builder;
  PARQUET_THROW_NOT_OK(builder.Open(std::move(file), file_properties));
  const auto metadata = builder.raw_reader()->metadata();
  for (int i = 0; reading == Reading::kEncodedRows && i < metadata->num_columns(); ++i) {
    const parquet::ColumnDescriptor& column = *metadata->schema()->Column(i);
    properties.set_read_dictionary(i, column.logical_type()->is_string() &&
                                          column.path()->ToDotVector().size() == 1 &&
                                          HasOnlyDictionaryPages(*metadata, i));
  }
  PARQUET_ASSIGN_OR_THROW(auto reader, builder.properties(properties)->Build());
  return reader;
}

Schema SchemaOf(const FileReader& reader) {
  arrow::FieldVector fields;
  for (const SchemaField& column : reader.manifest().schema_fields) fields.push_back(column.field);
  return arrow::schema(std::move(fields));
}

/// May throw.
Status Drain(arrow::Result<std::unique_ptr<arrow::RecordBatchReader>> opened,
             const BatchSink& sink) {
  PARQUET_ASSIGN_OR_THROW(const auto batches, std::move(opened));
  while (true) {
    PARQUET_ASSIGN_OR_THROW(const Batch batch, batches->Next());
    if (!batch) return {};
    SPILE_TRY(sink(batch));
  }
}

void AddLeaves(const SchemaField& column, std::vector<int>& leaves) {
  if (column.is_leaf()) leaves.push_back(column.column_index);
  for (const SchemaField& child : column.children) AddLeaves(child, leaves);
}

/// Parquet's plain encoding of a value: little-endian integers, or big-endian wide decimals.
Bound Decode(const std::string& bytes, parquet::Type::type type, bool decimal) {
  if (type == parquet::Type::BYTE_ARRAY && !decimal) return bytes;
  std::string digits = bytes;
  if (type == parquet::Type::INT32 || type == parquet::Type::INT64) std::ranges::reverse(digits);
  Int128 value = !digits.empty() && static_cast<int8_t>(digits.front()) < 0 ? -1 : 0;
  for (const char digit : digits) value = value * 256 + static_cast<uint8_t>(digit);
  return value;
}

ColumnRange RangeOf(const parquet::FileMetaData& file, const SchemaField& column) {
  if (!column.is_leaf()) return {};
  const arrow::Type::type id = column.field->type()->id();
  ColumnRange range{.nulls = 0};
  bool bounded = !arrow::is_floating(id);
  for (int group = 0; group < file.num_row_groups(); ++group) {
    const auto statistics = file.RowGroup(group)->ColumnChunk(column.column_index)->statistics();
    if (!statistics || !statistics->HasNullCount()) return {};
    *range.nulls += statistics->null_count();
    if (statistics->num_values() == 0) continue;
    bounded = bounded && statistics->HasMinMax();
    if (!bounded) continue;
    const parquet::Type::type type = statistics->physical_type();
    const Bound min = Decode(statistics->EncodeMin(), type, arrow::is_decimal(id));
    const Bound max = Decode(statistics->EncodeMax(), type, arrow::is_decimal(id));
    range.min = std::min(range.min.value_or(min), min);
    range.max = std::max(range.max.value_or(max), max);
  }
  return bounded ? range : ColumnRange{.nulls = range.nulls};
}

/// The bytes that a reader of `columns`, which are in lower case, may ask for.
Result<std::vector<ByteRange>> RangesOfColumns(Storage& storage, const Part& part,
                                               const Names& columns) try {
  SPILE_ASSIGN(const auto reader, OpenParquet(storage, part.path, Reading::kFooter));
  const auto file = reader->parquet_reader()->metadata();
  std::vector<int> leaves;
  for (const SchemaField& column : reader->manifest().schema_fields) {
    if (Contains(columns, Lower(column.field->name()))) AddLeaves(column, leaves);
  }
  constexpr int64_t kMagicBytes = 4;
  const int64_t footer = file->size() + 2 * kMagicBytes;
  std::vector<ByteRange> pieces = {{0, kMagicBytes}, {part.bytes - footer, footer}};
  for (int group = 0; group < file->num_row_groups(); ++group) {
    for (const int leaf : leaves) {
      const auto chunk = file->RowGroup(group)->ColumnChunk(leaf);
      // DuckDB consults such a filter, whose length older writers do not state.
      if (chunk->bloom_filter_offset()) return std::vector{ByteRange{0, part.bytes}};
      int64_t start = chunk->data_page_offset();
      if (chunk->has_dictionary_page() && chunk->dictionary_page_offset() > 0) {
        start = std::min(start, chunk->dictionary_page_offset());
      }
      pieces.push_back({start, chunk->total_compressed_size()});
    }
  }
  std::ranges::sort(pieces, {}, &ByteRange::offset);
  std::vector<ByteRange> ranges = {pieces.front()};
  for (const ByteRange& piece : pieces) {
    ByteRange& last = ranges.back();
    if (piece.offset > last.offset + last.bytes + kRequestBytes) {
      ranges.push_back(piece);
    } else {
      last.bytes = std::max(last.bytes, piece.offset + piece.bytes - last.offset);
    }
  }
  return ranges;
} catch (const std::exception& error) {
  return Unreadable(storage, part.path, error.what());
}

}  // namespace

Result<Names> LocalColumns(Storage& storage, const std::vector<Part>& parts, const Names& columns,
                           const Context& context) {
  RemoteStorage* const remote = RemoteStorage::Of(storage);
  Names folded;
  for (const std::string& name : columns) folded.push_back(Lower(name));
  std::ranges::sort(folded);
  Names paths(parts.size());
  const auto fetch = [&](size_t index, const Context&) -> Status {
    const Part& part = parts[index];
    const bool whole = remote == nullptr || columns.empty() || part.bytes < 2 * kRequestBytes;
    const auto choose = [&] { return RangesOfColumns(storage, part, folded); };
    SPILE_ASSIGN(paths[index], whole ? storage.LocalCopy(part.path)
                                     : remote->PartialCopy(part.path, Join(folded, "\n"), choose));
    return {};
  };
  SPILE_TRY(
      ForEachParallel(parts.size(), remote != nullptr ? kParallelFetches : 1, context, fetch));
  return paths;
}

Result<PartFooter> ReadFooter(Storage& storage, const std::string& path) try {
  SPILE_ASSIGN(const auto reader, OpenParquet(storage, path, Reading::kFooter));
  const auto metadata = reader->parquet_reader()->metadata();
  PartFooter footer{SchemaOf(*reader), metadata->num_rows()};
  for (const SchemaField& column : reader->manifest().schema_fields) {
    footer.ranges.push_back(RangeOf(*metadata, column));
  }
  return footer;
} catch (const std::exception& error) {
  return Unreadable(storage, path, error.what());
}

Result<Schema> PartSchema(Storage& storage, const Part& part) try {
  SPILE_ASSIGN(const auto reader, OpenParquet(storage, part.path, Reading::kFooter));
  return SchemaOf(*reader);
} catch (const std::exception& error) {
  return Unreadable(storage, part.path, error.what());
}

Status ReadPart(Storage& storage, const Part& part, const Names& columns,
                const BatchSink& sink) try {
  SPILE_ASSIGN(const auto reader, OpenParquet(storage, part.path, Reading::kRows));
  const Schema schema = SchemaOf(*reader);
  std::vector<int> leaves;
  for (const std::string& name : columns.empty() ? schema->field_names() : columns) {
    const int index = schema->GetFieldIndex(name);
    if (index < 0) return Unreadable(storage, part.path, "it has no column " + name);
    AddLeaves(reader->manifest().schema_fields[index], leaves);
  }
  std::vector<int> groups(reader->num_row_groups());
  std::ranges::iota(groups, 0);
  return Drain(reader->GetRecordBatchReader(groups, leaves), sink);
} catch (const std::exception& error) {
  return Unreadable(storage, part.path, error.what());
}

Status ReadPartEncoded(Storage& storage, const Part& part, const BatchSink& sink) try {
  SPILE_ASSIGN(const auto reader, OpenParquet(storage, part.path, Reading::kEncodedRows));
  reader->set_use_threads(true);
  for (int index = 0; index < reader->num_row_groups(); ++index) {
    // Other engines write larger groups, which come in even pieces.
    const auto group = reader->parquet_reader()->metadata()->RowGroup(index);
    const int64_t pieces = 1 + std::max((group->num_rows() - 1) / kRowsPerGroup,
                                        group->total_byte_size() / kBytesPerGroup);
    reader->set_batch_size(std::max<int64_t>((group->num_rows() + pieces - 1) / pieces, 1));
    SPILE_TRY(Drain(reader->GetRecordBatchReader(std::vector{index}), sink));
  }
  return {};
} catch (const std::exception& error) {
  return Unreadable(storage, part.path, error.what());
}

}  // namespace spile
