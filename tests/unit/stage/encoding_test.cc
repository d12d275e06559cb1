#include <arrow/array/array_base.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/io/memory.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <gtest/gtest.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>
#include <rapidcheck/gtest.h>

#include "spile/core/arrow_result.h"
#include "stage/text_rows.h"
#include "storage/scratch.h"

// What spile encodes must mean the same to Parquet's reader as what Parquet's writer encodes.
namespace spile {
namespace {

using Metadata = std::shared_ptr<parquet::FileMetaData>;

Batch OneColumn(const std::shared_ptr<arrow::Array>& column) {
  return arrow::RecordBatch::Make(arrow::schema({arrow::field("c", column->type())}),
                                  column->length(), {column});
}

Batch Joined(const arrow::RecordBatchVector& batches) {
  return Must(FromArrow(arrow::ConcatenateRecordBatches(batches)));
}

/// The null count and bounds of each chunk.
Names StatisticsOf(const parquet::FileMetaData& file) {
  Names chunks;
  for (int group = 0; group < file.num_row_groups(); ++group) {
    for (int column = 0; column < file.num_columns(); ++column) {
      const auto chunk = file.RowGroup(group)->ColumnChunk(column)->statistics();
      const bool bounded = chunk->HasMinMax();
      // Parquet's writer leaves empty lists out of a fixed-width leaf's nulls (Arrow issue 51097).
      const bool counted = chunk->descr()->max_repetition_level() == 0 ||
                           chunk->physical_type() == parquet::Type::BYTE_ARRAY;
      chunks.push_back(Format("{} {} {}", counted ? chunk->null_count() : -1,
                              bounded ? Hex(chunk->EncodeMin()) : "-",
                              bounded ? Hex(chunk->EncodeMax()) : "-"));
    }
  }
  return chunks;
}

Metadata WrittenByParquet(const Batch& rows) {
  const auto sink = Must(FromArrow(arrow::io::BufferOutputStream::Create()));
  const auto table = Must(FromArrow(arrow::Table::FromRecordBatches({rows})));
  Must(FromArrow(parquet::arrow::WriteTable(
      *table, arrow::default_memory_pool(), sink, kRowsPerGroup,
      parquet::WriterProperties::Builder().enable_store_decimal_as_integer()->build())));
  return parquet::ReadMetaData(
      std::make_shared<arrow::io::BufferReader>(Must(FromArrow(sink->Finish()))));
}

/// Writes `given` in pieces, and checks that the part holds `expected`, with true statistics.
Metadata CheckedPart(const Batch& given, const Batch& expected, int64_t piece_rows) {
  const Scratch scratch;
  const auto writer = Must(PartWriter::Make(scratch.storage(), expected->schema()));
  for (int64_t row = 0; row < given->num_rows(); row += piece_rows) {
    Must(writer->Write(given->Slice(row, piece_rows)));
  }
  const Part part = Must(writer->Finish());
  arrow::RecordBatchVector read;
  Must(ReadPart(*scratch.storage(), part, {}, [&](const Batch& batch) {
    read.push_back(batch);
    return Status();
  }));
  EXPECT_TRUE(Joined(read)->Equals(*expected, arrow::EqualOptions().nans_equal(true)));
  Metadata file =
      parquet::ParquetFileReader::OpenFile(scratch.storage()->Locate(part.path))->metadata();
  EXPECT_EQ(StatisticsOf(*file), StatisticsOf(*WrittenByParquet(expected)));
  return file;
}

/// Random rows of `choices`, in runs both shorter and longer than those that are stored as runs.
Batch DrawnFrom(const Batch& choices) {
  arrow::RecordBatchVector rows;
  for (int runs = *rc::gen::inRange(1, 30); runs > 0; --runs) {
    const auto row = *rc::gen::resize(100, rc::gen::inRange<int64_t>(0, choices->num_rows()));
    rows.insert(rows.end(), *rc::gen::element(1, 1, 1, 3, 16, 70), choices->Slice(row, 1));
  }
  return Joined(rows);
}

bool HasDictionary(const Metadata& file, int group = 0) {
  return file->RowGroup(group)->ColumnChunk(0)->has_dictionary_page();
}

Batch TextColumn(int rows, const std::function<std::string(int)>& text_of) {
  ColumnBuilder builder(arrow::utf8());
  for (int row = 0; row < rows; ++row) {
    row % 50 == 7 ? builder.AppendNull() : builder.AppendBytes(text_of(row));
  }
  return OneColumn(Must(builder.Finish()));
}

RC_GTEST_PROP(Encoding, KeepsEveryTypeAndItsBounds, ()) {
  const Batch rows = DrawnFrom(BatchFrom(SchemaFrom(kEveryType), ExtremeRows()));
  CheckedPart(rows, rows, *rc::gen::element(3, 50, 5000));
}

RC_GTEST_PROP(Encoding, KeepsListsStructsAndMaps, ()) {
  const auto item =
      arrow::struct_({arrow::field("id", arrow::int32()), arrow::field("ok", arrow::boolean()),
                      arrow::field("tags", arrow::list(arrow::utf8()))});
  const auto type = arrow::struct_({arrow::field("items", arrow::list(item)),
                                    arrow::field("by", arrow::map(arrow::utf8(), arrow::int64())),
                                    arrow::field("name", arrow::utf8())});
  const Batch rows = DrawnFrom(OneColumn(Must(FromArrow(arrow::json::ArrayFromJSONString(type, R"([
      null, {}, {"items": [], "by": [], "name": ""},
      {"items": [null, {}, {"id": 1, "tags": []}], "by": [["a", null], ["b", 2]]},
      {"items": [{"ok": true, "tags": ["x", null, "y"]}, {"id": -2, "tags": [null]}], "name": "n"}
  ])")))));
  CheckedPart(rows, rows, *rc::gen::element(3, 50, 5000));
}

TEST(Encoding, TellsApartValuesThatDifferInOneByte) {
  Names values;
  for (size_t size = 0; size < 40; ++size) {
    values.emplace_back(size, '\0');
    for (size_t at = 0; at < size; ++at) values.emplace_back(size, '\0')[at] = 'x';
  }
  const Batch rows = TextColumn(5000, [&](int row) { return values[row % values.size()]; });
  EXPECT_TRUE(HasDictionary(CheckedPart(rows, rows, 1000)));
}

TEST(Encoding, PacksCodesOfEveryWidth) {
  for (int distinct = 1; distinct <= 16'384; distinct *= 2) {
    const Batch rows =
        TextColumn(distinct * 2 + 13, [&](int row) { return std::to_string(row / 2 % distinct); });
    EXPECT_TRUE(HasDictionary(CheckedPart(rows, rows, 7000))) << distinct;
  }
}

TEST(Encoding, JudgesADictionaryByMoreThanTheFirstRows) {
  const Batch late = TextColumn(20'000, [](int row) { return std::to_string(row % 4000); });
  EXPECT_TRUE(HasDictionary(CheckedPart(late, late, 1000)));
  const Batch early =
      TextColumn(40'000, [](int row) { return std::to_string(row < 9000 ? 0 : row); });
  EXPECT_FALSE(HasDictionary(CheckedPart(early, early, 1000)));
}

TEST(Encoding, GivesUpADictionaryInALaterGroup) {
  const Batch rows = TextColumn(kRowsPerGroup + 10'000, [](int row) {
    return std::to_string(row < kRowsPerGroup ? row % 9 : row);
  });
  const Metadata file = CheckedPart(rows, rows, 4000);
  EXPECT_TRUE(HasDictionary(file, 0));
  EXPECT_FALSE(HasDictionary(file, 1));
}

TEST(Encoding, TakesOnlyTheValuesThatEncodedRowsReferTo) {
  for (const int distinct : {10, 9000}) {
    const Batch all = TextColumn(
        9000, [&](int row) { return row == 0 ? "~deleted" : std::to_string(row % distinct); });
    const auto encoded = Must(FromArrow(arrow::compute::DictionaryEncode(all->column(0))));
    const Metadata file =
        CheckedPart(OneColumn(encoded.make_array())->Slice(1), all->Slice(1), 4000);
    EXPECT_EQ(HasDictionary(file), distinct == 10);
  }
}

TEST(Encoding, RefusesANullThatTheSchemaForbids) {
  const Scratch scratch;
  const auto writer = Must(PartWriter::Make(
      scratch.storage(), arrow::schema({arrow::field("c", arrow::utf8(), false)})));
  EXPECT_TRUE(Fails(writer->Write(BatchFrom(SchemaFrom("c string"), {"a", "~"})),
                    ErrorKind::kStorage, "c must not be null"));
}

}  // namespace
}  // namespace spile
