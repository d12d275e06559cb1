#include "spile/read/deduplicator.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "core/outcomes.h"
#include "spile/core/column_builder.h"

namespace spile {
namespace {

const Names kPagedKey = {"tens", "ones"};

Batch PageOfKeys(const std::vector<int>& numbers) {
  ColumnBuilder tens(arrow::int32());
  ColumnBuilder ones(arrow::utf8());
  for (const int number : numbers) {
    tens.AppendText(std::to_string(number / 10));
    ones.AppendText(std::to_string(number % 10));
  }
  return arrow::RecordBatch::Make(
      arrow::schema({arrow::field("tens", arrow::int32()), arrow::field("ones", arrow::utf8())}),
      std::ssize(numbers), {Must(tens.Finish()), Must(ones.Finish())});
}

TEST(BoundedDeduplicator, ForgetsWhilePagesAscendAndAsksOnceWhenTheyDoNot) {
  BoundedDeduplicator repeats(kPagedKey, 3);
  for (const std::vector<int>& page : {std::vector{9, 1}, {101, 20}, {103, 102}}) {
    EXPECT_FALSE(repeats.MustRecall(*PageOfKeys(page)));
    Must(repeats.Fresh(*PageOfKeys(page)));
  }
  EXPECT_TRUE(repeats.MustRecall(*PageOfKeys({200, 101})));
  EXPECT_FALSE(repeats.MustRecall(*PageOfKeys({1})));
}

TEST(BoundedDeduplicator, ForgetsNothingOnceAPageCameOutOfOrder) {
  BoundedDeduplicator repeats(kPagedKey, 3);
  for (const std::vector<int>& page : {std::vector{9}, {1}, {10, 11, 12, 13}}) {
    EXPECT_FALSE(repeats.MustRecall(*PageOfKeys(page)));
    Must(repeats.Fresh(*PageOfKeys(page)));
  }
  EXPECT_FALSE(repeats.MustRecall(*PageOfKeys({9})));
  EXPECT_EQ(Must(repeats.Fresh(*PageOfKeys({9}))), std::vector{false});
}

TEST(BoundedDeduplicator, KnowsTheKeysOfPagesThatAscended) {
  BoundedDeduplicator repeats(kPagedKey);
  EXPECT_EQ(Must(repeats.Fresh(*PageOfKeys({1, 2}))), std::vector(2, true));
  EXPECT_EQ(Must(repeats.Fresh(*PageOfKeys({3, 14}))), std::vector(2, true));
  EXPECT_EQ(Must(repeats.Fresh(*PageOfKeys({2, 4, 14}))), (std::vector{false, true, false}));
  EXPECT_EQ(Must(repeats.Fresh(*PageOfKeys({15, 15}))), (std::vector{true, false}));
}

RC_GTEST_PROP(BoundedDeduplicator, TellsTheSameRowsAsRepeats, ()) {
  Deduplicator plain(kPagedKey);
  BoundedDeduplicator bounded(kPagedKey, *rc::gen::inRange(0, 10));
  std::vector<Batch> earlier;
  for (int start = 0; start < 200; start += *rc::gen::inRange(1, 40)) {
    const Batch page =
        PageOfKeys(*rc::gen::container<std::vector<int>>(4, rc::gen::inRange(start, start + 12)));
    if (bounded.MustRecall(*page)) {
      for (const Batch& rows : earlier) bounded.Remember(*rows, kPagedKey);
    }
    RC_ASSERT(Must(bounded.Fresh(*page)) == Must(plain.Fresh(*page)));
    earlier.push_back(page);
  }
}

}  // namespace
}  // namespace spile
