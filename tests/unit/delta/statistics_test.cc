#include "spile/delta/statistics.h"

#include <gmock/gmock.h>

#include "stage/text_rows.h"
#include "storage/scratch.h"

namespace spile::delta {
namespace {

using testing::HasSubstr;

std::string StatisticsOf(const Schema& schema, const Names& rows) {
  const Scratch scratch;
  const Part part = PartFrom(scratch.storage(), schema, rows);
  PartFooter footer = Must(ReadFooter(*scratch.storage(), part.path));
  Must(MeasureBounds(*scratch.storage(), part, footer));
  return FormatStatistics(footer, *schema);
}

TEST(Statistics, AreExactForEveryTypeThatHasBounds) {
  Names rows = ExtremeRows();
  rows[0] = ReplaceAll(rows[0], "-inf", "-1e300");
  rows[1] = ReplaceAll(rows[1], "nan", "2.5");
  const std::string text = StatisticsOf(SchemaFrom(kEveryType), rows);
  EXPECT_THAT(text, HasSubstr(R"("minValues":{"t":"","i8":-128,"i16":-32768,"i32":-2147483648,)"
                              R"("i64":-9223372036854775808,"f":-0.0,"d":-1e+300,"small":-999.99,)"
                              R"("mid":-999999999999999.999,)"
                              R"("wide":-9999999999999999999999999999.9999999999,)"
                              R"("day":"0001-01-01","at":"0001-01-01T00:00:00.000Z"})"));
  // The last microsecond has no millisecond above it.
  EXPECT_THAT(text, HasSubstr(R"("at":"9999-12-31T23:59:59.999999Z"},"nullCount":{"t":1,"b":1,)"));
  EXPECT_THAT(text, HasSubstr(R"("f":0.10000000149011612,"d":2.5,)"));
  EXPECT_FALSE(LacksBounds(text, *SchemaFrom(kEveryType)));
  EXPECT_EQ(RowsIn(text), 3);
}

TEST(Statistics, HaveNoBoundsUnlessEveryColumnHasThem) {
  for (const char* row : {"2|nan", "2|inf", "2|-inf"}) {
    EXPECT_EQ(StatisticsOf(SchemaFrom("i integer; d double"), {"1|1", row, "3|3"}),
              R"({"numRecords":3,"nullCount":{"i":0,"d":0}})");
  }
}

TEST(Statistics, RoundTimestampsOutwards) {
  EXPECT_EQ(StatisticsOf(SchemaFrom("at timestamp"),
                         {"1849-12-31T23:06:32.000700Z", "2024-05-01T10:00:00.123456Z"}),
            R"({"numRecords":2,"minValues":{"at":"1849-12-31T23:06:32.000Z"},)"
            R"("maxValues":{"at":"2024-05-01T10:00:00.124Z"},"nullCount":{"at":0}})");
}

TEST(Statistics, CutTextBetweenCharactersAndKeepItABound) {
  std::string prefix;
  for (int i = 0; i < 32; ++i) prefix += "ü";
  const std::string last = "\U0010FFFF";
  const std::string text = StatisticsOf(SchemaFrom("t string"), {prefix + last + "more"});
  EXPECT_THAT(text, HasSubstr(R"("minValues":{"t":")" + prefix + "\"}"));
  EXPECT_THAT(text, HasSubstr(R"("maxValues":{"t":")" + prefix + last + last + "\"}"));
}

TEST(Statistics, OfOtherEnginesAreReadWideEnough) {
  const auto ranges = ParseRanges(
      R"({"maxValues":{"t":"abc","at":"2000-01-01T00:00:00.000-08:00","n":1.2345678901234567e18,)"
      R"("i":"seven"},"nullCount":{"t":0}})",
      *SchemaFrom("t string; at timestamp; n decimal(20,0); i integer"));
  EXPECT_TRUE(ranges[0].max > Bound("abc\U0010FFFFz") && ranges[0].max < Bound("abd"));
  EXPECT_TRUE(ranges[1].max >= Bound(ParseTimestamp("2000-01-01T08:00:00.000999Z").micros));
  EXPECT_TRUE(ranges[2].max >= Bound(Int128{1234567890123456789}));
  EXPECT_FALSE(ranges[3].max || ranges[3].min || ranges[3].nulls);
  EXPECT_EQ(ranges[0].nulls, 0);
  EXPECT_FALSE(ParseRanges("{broken", *SchemaFrom("i integer"))[0].max);
}

}  // namespace
}  // namespace spile::delta
