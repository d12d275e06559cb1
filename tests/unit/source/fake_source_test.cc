#include "source/fake_source.h"

#include <gtest/gtest.h>

#include "core/outcomes.h"

namespace spile::fake {
namespace {

class FakeSourceTest : public testing::Test {
 protected:
  FakeSourceTest() { items_.page_size = 4; }

  /// Reads into `keys_` and `pages_`.
  Result<ReadEnd> Read(const Query& query, const Slice& slice = {}, const ReadOptions& options = {},
                       const std::string& name = "Items") {
    const PageSink keep = [&](const Page& page) -> Result<bool> {
      const KeyColumns keys(*page.rows, query.columns);
      for (int64_t row = 0; row < page.rows->num_rows(); ++row) keys_.push_back(keys.At(row));
      pages_.push_back(page);
      return true;
    };
    return Must(source_.Open({.name = name}, {}))->Read(query, slice, options, keep, {});
  }

  FakeSource source_;
  Dataset& items_ = source_.Add(Items(5));
  Query query_{.columns = {"Order", "Item"}};
  std::vector<Key> keys_;
  std::vector<Page> pages_;
};

TEST_F(FakeSourceTest, ResumesAfterAFaultWithoutMissingARow) {
  source_.FailCall(3);
  EXPECT_TRUE(Fails(Read(query_), ErrorKind::kUnavailable, "as planned"));
  items_.Erase(keys_.front());
  EXPECT_TRUE(Must(Read(query_, {}, {.checkpoint = pages_.back().checkpoint})).gapless);
  ASSERT_EQ(keys_.size(), 10);
  EXPECT_EQ(keys_[5], (Key{"0000000003", "10"}));
  EXPECT_EQ(source_.rows_served, 10);
}

TEST_F(FakeSourceTest, PagingByOffsetMissesARowAfterADelete) {
  items_.pages_by_key = false;
  source_.before_call = [&](const Call& call) -> Status {
    if (call.number == 3) items_.Erase(keys_.front());
    return {};
  };
  EXPECT_FALSE(Must(Read(query_)).gapless);
  EXPECT_EQ(keys_.size(), 9);
}

TEST_F(FakeSourceTest, ADigestHoldsUntilItsRowsChange) {
  items_.description.capabilities.digests = true;
  Must(Read(query_, {}, {.digest_rows = 3}));
  const RowDigest first = pages_.front().digests.at(0);
  const Slice block{{.up_to = keys_[2]}};
  items_.Erase(keys_[3]);
  EXPECT_TRUE(Must(Read(query_, block, {.known_digest = first})).unchanged);
  items_.Erase(keys_[1]);
  EXPECT_FALSE(Must(Read(query_, block, {.known_digest = first})).unchanged);
}

TEST_F(FakeSourceTest, AFeedGivesWhatChangedSinceItsPosition) {
  items_.description.capabilities.changes = true;
  query_.changes.emplace();
  query_.changes->since = Must(Read(query_)).position;
  items_.Erase({"0000000002", "5"});
  keys_.clear();
  Must(Read(query_));
  EXPECT_EQ(keys_, (std::vector<Key>{{"0000000002", "5"}}));
  EXPECT_EQ(CellText(*pages_.back().rows->GetColumnByName(kDeleteColumn), 0), "true");
}

TEST_F(FakeSourceTest, ACursorGivesWindowsWithinItsQuota) {
  source_.Add(Orders(5)).UseCursor("ChangedAt");
  source_.quota = 2;
  const Query query{.columns = {"Order"}, .changes = Changes{}};
  const auto slices = Must(Must(source_.Open({.name = "Orders"}, {}))->Plan(query, 0, 1, {}));
  ASSERT_EQ(slices.size(), 2);
  Must(Read(query, slices[0], {}, "Orders"));
  EXPECT_TRUE(keys_.empty());
  EXPECT_EQ(Must(Read(query, slices[1], {}, "Orders")).position, FormatTimestamp(kStart));
  EXPECT_EQ(keys_.size(), 5);
  EXPECT_TRUE(Fails(Read(query, slices[1], {}, "Orders"), ErrorKind::kTryLater, "quota"));
}

}  // namespace
}  // namespace spile::fake
