#include <ctime>

#include <arrow/util/decimal.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "spile/core/calendar.h"
#include "spile/core/decimal.h"

namespace spile {
namespace {

using State = ParsedTime::State;

int64_t Between(int64_t least, int64_t most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

std::string Digits(int64_t count) {
  return *rc::gen::container<std::string>(count, rc::gen::elementOf(std::string("0012345678999")));
}

TEST(Decimal, AgreesWithArrowAndRoundTrips) {
  EXPECT_TRUE(rc::check([] {
    const int scale = static_cast<int>(Between(0, 37));
    const std::string decimals = Digits(Between(0, scale));
    const std::string text = (Between(0, 1) == 0 ? "-" : "") + Digits(Between(1, 38 - scale)) +
                             (decimals.empty() ? "" : "." + decimals);
    const auto ours = ParseScaled(text, scale);
    RC_ASSERT(ours && ours->exact);
    const auto theirs =
        arrow::Decimal128(text).IncreaseScaleBy(scale - static_cast<int>(decimals.size()));
    RC_ASSERT(static_cast<int64_t>(ours->value >> 64) == theirs.high_bits());
    RC_ASSERT(static_cast<uint64_t>(ours->value) == theirs.low_bits());
    const bool same = ParseScaled(FormatScaled(ours->value, scale), scale)->value == ours->value;
    RC_ASSERT(same);
  }));
}

TEST(Decimal, ReadsEverySpellingAndRoundsDown) {
  const auto read = [](std::string_view text) -> std::string {
    const auto number = ParseScaled(text, 2);
    return number ? FormatScaled(number->value, 2) + (number->exact ? "" : "...") : "none";
  };
  for (const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
           {" 2.50000-", "-2.50"},
           {"+.5", "0.50"},
           {"5.", "5.00"},
           {"-0", "0.00"},
           {"1.5E+2", "150.00"},
           {"15e-3", "0.01..."},
           {"-0.001", "-0.01..."},
           {"0e9999", "0.00"},
           {std::string(50, '0') + "1", "1.00"},
           {std::string(36, '9'), std::string(36, '9') + ".00"}}) {
    EXPECT_EQ(read(text), expected) << text;
  }
  for (const char* text :
       {"", "-", ".", "1e", "e1", "1e+-1", "1.2.3", "-1-", "1,5", "1 0", "NaN", "1e36"}) {
    EXPECT_EQ(read(text), "none") << text;
  }
}

TEST(Calendar, AgreesWithTheCLibraryAndRoundTrips) {
  EXPECT_TRUE(rc::check([] {
    const Micros instant = Between(kFirstInstant, kLastInstant);
    const Micros fraction = (instant % kSecond + kSecond) % kSecond;
    const time_t seconds = (instant - fraction) / kSecond;
    std::tm parts{};
    gmtime_r(&seconds, &parts);
    RC_ASSERT(DaysOf(parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday).value() ==
              DayOf(instant));
    RC_ASSERT(ParseTimestamp(FormatTimestamp(instant)).micros == instant);
    RC_ASSERT(ParseStamp(FormatStamp(instant)).micros == instant - fraction);
  }));
}

TEST(Calendar, TellsUnsetFromImpossibleFromMalformed) {
  for (const auto& [text, state] :
       std::vector<std::pair<std::string, State>>{{"0001-01-01", State::kValid},
                                                  {"2000-02-29 24:00", State::kValid},
                                                  {"  ", State::kUnset},
                                                  {"0000-00-00T00:00:00", State::kUnset},
                                                  {"1900-02-29", State::kImpossible},
                                                  {"2024-01-01T24:00:01", State::kImpossible},
                                                  {"2024-01-01T10:60:00", State::kImpossible},
                                                  {"9999-12-31T23:59:59-01:00", State::kImpossible},
                                                  {"2024-1-1", State::kMalformed},
                                                  {"2024-01-01T10", State::kMalformed},
                                                  {"2024-01-01T10:00:00+25:00", State::kMalformed},
                                                  {"2024-01-01T10:00:00Z!", State::kMalformed}}) {
    EXPECT_EQ(ParseTimestamp(text).state, state) << text;
  }
  EXPECT_EQ(ParseStamp("00000000").state, State::kUnset);
  EXPECT_EQ(ParseStamp("20230229").state, State::kImpossible);
  EXPECT_EQ(ParseTimeOfDay("24:00:00").micros, kDay);
  EXPECT_EQ(ParseTimeOfDay("25:00:00").state, State::kImpossible);
}

TEST(Calendar, AppliesOffsetsAndCutsToMicroseconds) {
  const ParsedTime moment = ParseTimestamp("2024-01-01T00:30:00.1234567+05:30");
  EXPECT_EQ(FormatTimestamp(moment.micros), "2023-12-31T19:00:00.123456Z");
  EXPECT_TRUE(moment.cut);
  EXPECT_FALSE(ParseStamp("20240101000000.1234560").cut);
}

TEST(Clock, ReadsAndWritesDurations) {
  EXPECT_EQ(ParseDuration("1h 30m"), 90 * kMinute);
  EXPECT_EQ(ParseDuration("250ms"), 250 * kMillisecond);
  for (const char* text : {"", "5", "m", "-1s", "1.5h", "1w", "99999999999d"}) {
    EXPECT_FALSE(ParseDuration(text)) << text;
  }
  EXPECT_EQ(FormatDuration(kDay + kHour + kMinute), "1d1h");
  EXPECT_EQ(FormatDuration(0), "0s");
}

TEST(Clock, KnowsSummerTime) {
  const Micros change = ParseTimestamp("2025-10-26T01:00:00Z").micros;
  EXPECT_EQ(WallClock(change - kSecond, "Europe/Berlin"), change - kSecond + 2 * kHour);
  EXPECT_EQ(WallClock(change, "Europe/Berlin"), change + kHour);
  EXPECT_FALSE(WallClock(change, "Europe/Walldorf"));
}

}  // namespace
}  // namespace spile
