#include "spile/stage/checksum.h"

#include <set>

#include <arrow/array.h>
#include <gtest/gtest.h>

#include "stage/text_rows.h"

namespace spile {
namespace {

Checksum SumOf(const std::vector<Batch>& batches) {
  Checksum checksum;
  for (const Batch& batch : batches) checksum.Add(*batch);
  return checksum;
}

std::vector<uint64_t> HashesOf(const std::shared_ptr<arrow::Array>& column) {
  const Schema schema = arrow::schema({arrow::field("a", column->type())});
  return RowHashes(*arrow::RecordBatch::Make(schema, column->length(), {column}));
}

std::shared_ptr<arrow::Array> ColumnFrom(std::string_view type, const Names& cells) {
  return BatchFrom(SchemaFrom(Format("a {}", type)), cells)->column(0);
}

TEST(Checksum, DependsOnNeitherOrderNorBatches) {
  const Batch rows = BatchFrom(SchemaFrom(kEveryType), ExtremeRows());
  EXPECT_EQ(SumOf({rows}), SumOf({rows->Slice(2), rows->Slice(1, 1), rows->Slice(0, 1)}));
  EXPECT_EQ(SumOf({rows}).rows, 3);
}

TEST(Checksum, SeesEachCell) {
  const Schema schema = SchemaFrom(kEveryType);
  const Names first = Split(ExtremeRows()[0], '|');
  Names rows = {ExtremeRows()[0]};
  for (const std::string& other : {ExtremeRows()[1], ExtremeRows()[2]}) {
    const Names cells = Split(other, '|');
    for (size_t i = 0; i < cells.size(); ++i) {
      Names changed = first;
      changed.resize(cells.size());
      changed[i] = cells[i];
      rows.push_back(Join(changed, "|"));
    }
  }
  const std::vector<uint64_t> hashes = RowHashes(*BatchFrom(schema, rows));
  EXPECT_EQ(std::set(hashes.begin(), hashes.end()).size(), rows.size());
}

TEST(Checksum, SeesValuesThatChangePlaces) {
  const Schema schema = SchemaFrom("a string; b string");
  std::set<uint64_t> sums;
  for (const Names& rows : {Names{"a|b", "c|d"}, Names{"b|a", "c|d"}, Names{"a|d", "c|b"},
                            Names{"ab|", "c|d"}, Names{"a|b", "a|b"}, Names{"c|d", "c|d"}}) {
    EXPECT_TRUE(sums.insert(SumOf({BatchFrom(schema, rows)}).sum).second) << Join(rows, " ");
  }
}

TEST(Checksum, TakesADictionaryForItsValues) {
  const auto coded = arrow::DictionaryArray::FromArrays(ColumnFrom("integer", {"1", "~", "0"}),
                                                        ColumnFrom("string", {"x", "y"}));
  EXPECT_EQ(HashesOf(*coded), HashesOf(ColumnFrom("string", {"y", "~", "x"})));
}

TEST(Checksum, SeesIntoListsOfStructs) {
  const auto structs = arrow::StructArray::Make(
      {ColumnFrom("string", {"a", "b", "b", "a", "a", "b"})}, Names{"member"});
  const auto lists =
      *arrow::ListArray::FromArrays(*ColumnFrom("integer", {"0", "2", "4", "6", "6"}), **structs);
  const std::vector<uint64_t> hashes = HashesOf(lists);
  EXPECT_EQ(hashes[0], hashes[2]);
  EXPECT_EQ(std::set(hashes.begin(), hashes.end()).size(), 3);
  EXPECT_EQ(HashesOf(lists->Slice(1, 1)).front(), hashes[1]);
}

}  // namespace
}  // namespace spile
