#include "spile/sql/unlike_rows.h"

#include <arrow/record_batch.h>
#include <gtest/gtest.h>

#include "core/outcomes.h"
#include "spile/sql/row_sums.h"

namespace spile::sql {
namespace {

/// Rows of the key `k` and the value `v`, which are given as expressions of a row's number `i`.
std::string Numbered(int rows, std::string_view k = "i", std::string_view v = "i * 7") {
  return Format("(SELECT {} AS k, {} AS v FROM range({}) t(i))", k, v, rows);
}

std::string Plus(const std::string& relation, std::string_view values) {
  return Format("(FROM {} UNION ALL VALUES {})", relation, values);
}

class UnlikeRowsTest : public testing::Test {
 protected:
  int64_t Count(const std::string& relation) {
    return Must(database->Integer("SELECT count(*) FROM " + relation, {}));
  }

  /// Checks that no difference is lost or made up, and returns how many rows remain on the left.
  int64_t Remaining(const std::string& left, const std::string& right, const Names& key = {"k"}) {
    const auto unlike = Must(UnlikeRows::Find({left, right, key, {"k", "v"}}, *database, {}));
    const auto surplus = [&](const std::string& more, const std::string& less) {
      return Must(
          database->Rows(Format("FROM (FROM {} EXCEPT ALL FROM {}) ORDER BY ALL", more, less), {}));
    };
    EXPECT_EQ(surplus(unlike->left(), unlike->right()), surplus(left, right));
    EXPECT_EQ(surplus(unlike->right(), unlike->left()), surplus(right, left));
    EXPECT_EQ(Count(unlike->left()) + unlike->shared(), Count(left));
    EXPECT_EQ(Count(unlike->right()) + unlike->shared(), Count(right));
    return Count(unlike->left());
  }

  /// Sums up the rows of `summed` in place of `left`, and returns how many rows seem to be shared.
  int64_t SharedBySums(const std::string& summed, const std::string& left, const std::string& right,
                       const Names& key = {"k"}) {
    RowSums sums({"k"}, 100);
    Names columns;
    const auto add = [&](const Batch& batch) {
      columns = batch->schema()->field_names();
      sums.Add(*batch->Slice(0, 3));
      sums.Add(*batch->Slice(3));
      return Status();
    };
    Must(database->Query("FROM " + summed, add, {}));
    return Must(UnlikeRows::Find({left, right, key, columns, &sums}, *database, {}))->shared();
  }

  std::unique_ptr<Database> database = Must(Database::Open({}));
};

TEST_F(UnlikeRowsTest, NothingRemainsOfTheSameRowsInAnotherOrder) {
  EXPECT_EQ(Remaining(Numbered(5000), Format("(FROM {} ORDER BY k DESC)", Numbered(5000))), 0);
  EXPECT_EQ(Remaining(Numbered(0), Numbered(0)), 0);
}

TEST_F(UnlikeRowsTest, LittleMoreThanTheDifferencesRemains) {
  const std::string changed = Numbered(4990, "nullif(i, 3)", "i * 7 + (i % 500 = 0)::INT");
  EXPECT_LT(Remaining(Numbered(5000), changed), 60);
  EXPECT_LT(Remaining(Numbered(5000), changed, {}), 60);
}

TEST_F(UnlikeRowsTest, DifferencesWithinABucketDoNotCancelOut) {
  const std::string rows = Numbered(100);
  EXPECT_GT(Remaining(Plus(rows, "(-1, 5), (-1, 5)"), Plus(rows, "(-1, 6), (-1, 6)")), 0);
  EXPECT_GT(Remaining(Plus(rows, "(-1, 4), (-1, 7)"), Plus(rows, "(-1, 5), (-1, 6)")), 0);
}

TEST_F(UnlikeRowsTest, AllRowsOfAKeyStayTogether) {
  EXPECT_GT(Remaining(Numbered(100), Plus(Numbered(100), "(2, 15)")), 0);
  EXPECT_GT(Remaining(Numbered(100), Plus(Numbered(100), "(2, 14)")), 0);
}

TEST_F(UnlikeRowsTest, TheSidesMayHaveOtherTypes) {
  EXPECT_EQ(Remaining(Numbered(100), Numbered(100, "i", "(i * 7)::DECIMAL(30, 2)")), 0);
  EXPECT_GT(Remaining(Numbered(100), Numbered(99, "i::DECIMAL(30, 2)")), 0);
}

TEST_F(UnlikeRowsTest, AllRemainsIfMostRowsDiffer) {
  EXPECT_EQ(Remaining(Numbered(1000), Numbered(1000, "i", "if(i < 100, i * 7, 0)")), 1000);
  EXPECT_EQ(Remaining(Numbered(0), Numbered(10)), 0);
}

TEST_F(UnlikeRowsTest, WideRowsAreFilteredInPlace) {
  Names columns = {"k", "v"};
  std::string padding;
  for (int i = 0; i < 100; ++i) {
    columns.push_back(Format("c{}", i));
    padding += ", k AS " + columns.back();
  }
  const auto wide = [&](const std::string& rows) {
    return Format("(SELECT *{} FROM {})", padding, rows);
  };
  const std::string changed = Numbered(100, "i", "nullif(i * 7, 63)");
  const auto unlike =
      Must(UnlikeRows::Find({wide(Numbered(100)), wide(changed), {"k"}, columns}, *database, {}));
  EXPECT_GT(unlike->shared(), 90);
  EXPECT_EQ(Count(unlike->left() + " WHERE v = 63"), 1);
  EXPECT_EQ(Count(unlike->right() + " WHERE v IS NULL"), 1);
}

TEST_F(UnlikeRowsTest, SumsOfEveryTypeStandInForAScan) {
  for (const char* value :
       {"i % 2 = 0", "(-i)::TINYINT", "(-i)::SMALLINT", "(-i)::INTEGER", "-i", "(-i)::FLOAT * 0",
        "'-nan'::DOUBLE", "(-i)::DECIMAL(4, 1)", "(-i)::DECIMAL(18, 2)", "(-i)::DECIMAL(38, 9)",
        "DATE '1970-02-01' - i::INT", "make_timestamptz(-i)", "repeat('x', 99 - i)",
        "encode(repeat('ü', i % 9))"}) {
    const std::string rows = Numbered(100, "i", Format("if(i % 7 = 5, NULL, {})", value));
    const std::string others = Format("(SELECT k + 100 AS k, v FROM {})", rows);
    EXPECT_EQ(SharedBySums(rows, others, rows), 100) << value;
    EXPECT_EQ(SharedBySums(others, rows, rows), 0) << value;
  }
}

TEST_F(UnlikeRowsTest, SumsThatDoNotFitArePassedOver) {
  const std::string rows = Numbered(100);
  EXPECT_EQ(SharedBySums(Numbered(101, "-i - 1"), rows, rows), 100);
  EXPECT_EQ(SharedBySums(Numbered(100, "-i - 1"), rows, rows, {"v"}), 100);
  const std::string lists = Numbered(100, "i", "[i]");
  EXPECT_EQ(SharedBySums(Numbered(100, "-i - 1", "[i]"), lists, lists), 100);
  // 1.0 and 0.10 have the same digits.
  const std::string ones = Numbered(100, "i", "1::DECIMAL(9, 1)");
  EXPECT_EQ(SharedBySums(ones, ones, Numbered(100, "i", "0.1::DECIMAL(10, 2)")), 0);
}

}  // namespace
}  // namespace spile::sql
