#include "spile/strategy/watermark_column.h"

#include <algorithm>
#include <set>

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "spile/core/calendar.h"
#include "spile/core/column_builder.h"
#include "spile/read/deduplicator.h"

namespace spile {
namespace {

bool Matches(const std::vector<Condition>& conditions, const Column& column,
             const std::string& value) {
  ColumnBuilder builder(column.type);
  builder.AppendText(value);
  const auto row = arrow::RecordBatch::Make(arrow::schema({arrow::field(column.name, column.type)}),
                                            1, {builder.Finish().value()});
  return Evaluate(AnyOf(conditions), *row).front();
}

template <typename T>
T Between(T low, T high) {
  return *rc::gen::resize(100, rc::gen::inRange(low, high));
}

TEST(WatermarkColumn, ALaterChangeMatchesWhateverTheClocksDo) {
  EXPECT_TRUE(rc::check([](bool zone_known) {
    const auto zone = *rc::gen::element<std::string>("Europe/Berlin", "America/Adak", "Etc/GMT-14");
    const auto* switch_day = *rc::gen::element("2024-03-31", "2024-10-27", "2024-11-03");
    const Micros now = ParseTimestamp(switch_day).micros + Between(0, 14 * 60) * kMinute;
    const auto kind = Between<size_t>(0, 3);
    const Column column = std::vector<Column>{{"C", TimestampType(), "", "", true, true, true},
                                              {"C", arrow::date32()},
                                              {"C", arrow::decimal128(15, 0)}}[kind];
    const auto stamp = [&](Micros instant) {
      const Micros local = WallClock(instant, zone).value();
      return Names{FormatTimestamp(local), FormatDate(DayOf(local)), FormatStamp(local)}[kind];
    };
    const WatermarkColumn watermark = WatermarkColumn::Make(column, nullptr).value();
    const Timing timing{now, zone_known ? zone : ""};
    const Micros newest = now + Between(-120, 3000) * kMinute;
    const Bookmark bookmark = watermark.Advance(nullptr, stamp(newest), timing).value();
    const Micros change = now + Between(-15, 120) * kMinute;
    RC_ASSERT(Matches(watermark.Since(bookmark, timing), column, stamp(change)));
    RC_ASSERT_FALSE(Matches(watermark.Since(bookmark, timing), column, stamp(now - 4 * kDay)));
  }));
}

TEST(WatermarkColumn, ACounterGoesBackToAMarkFromBeforeTheOverlap) {
  const WatermarkColumn watermark = WatermarkColumn::Make({"C", arrow::int64()}, nullptr).value();
  Bookmark bookmark;
  Names bounds;
  for (const auto& [minute, greatest] : {std::pair{0, "10"}, {20, "20"}, {25, "30"}, {36, "40"}}) {
    const Timing timing{minute * kMinute};
    bookmark = watermark.Advance(&bookmark, greatest, timing).value();
    bounds.push_back(watermark.Since(bookmark, timing).front().value);
  }
  EXPECT_EQ(bounds, (Names{"10", "10", "10", "20"}));
}

TEST(WatermarkColumn, OneRunLooksBelowACountersFirstMark) {
  const WatermarkColumn watermark = WatermarkColumn::Make({"C", arrow::int64()}, nullptr).value();
  Bookmark bookmark = watermark.Advance(nullptr, "10", {0}).value();
  Names bounds;
  for (const int minute : {14, 15, 16}) {
    const Timing timing{minute * kMinute};
    bounds.push_back(watermark.Since(bookmark, timing).front().value);
    bookmark = watermark.Advance(&bookmark, "20", timing).value();
  }
  EXPECT_EQ(bounds, (Names{"10", "1", "10"}));
}

TEST(WatermarkColumn, ANumberThatMayBeADateFollowsBothRules) {
  const WatermarkColumn watermark = WatermarkColumn::Make({"C", arrow::int64()}, nullptr).value();
  const Micros start = ParseTimestamp("2024-03-20").micros;
  Bookmark bookmark{"20240301"};
  Names bounds;
  for (const auto& [hour, greatest] :
       {std::pair{0, "20240315"}, {1, "20240315"}, {2, "20240315"}, {3, "29991231"}}) {
    const Timing timing{start + hour * kHour, "UTC"};
    bookmark = watermark.Advance(&bookmark, greatest, timing).value();
    bounds.push_back(watermark.Since(bookmark, timing).front().value);
  }
  EXPECT_EQ(bounds, (Names{"20240301", "20240314", "20240314", "20240315"}));
  EXPECT_EQ(bookmark.value, "20240320");
}

TEST(Position, SurvivesItsOwnFormatAndRefusesANewerOne) {
  const Position position{.source = {"system", "object", "\"A\" = 'x'", {"K"}},
                          .bookmarks = {{"C", {"7", {{1, "5"}}}}},
                          .read_at = 5};
  EXPECT_EQ(Position::FromJson(position.ToJson()).value()->ToJson(), position.ToJson());
  EXPECT_FALSE(Position::FromJson(R"({"version":99})"));
  EXPECT_FALSE(Position::FromJson("{"));
}

TEST(KeySet, AgreesWithASet) {
  KeySet keys;
  std::set<Int128> reference;
  for (uint64_t i = 0; i < 20'000; ++i) {
    const Int128 hash = static_cast<Int128>(i * i % 7919) << 64;
    EXPECT_EQ(keys.Insert(hash), reference.insert(hash).second);
  }
}

}  // namespace
}  // namespace spile
