#include "spile/core/text.h"

#include <atomic>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "core/outcomes.h"
#include "spile/core/parallel.h"
#include "spile/core/secret.h"

namespace spile {
namespace {

TEST(Text, SplittingAndHexRoundTrip) {
  EXPECT_TRUE(rc::check([](const std::string& text, char separator) {
    RC_ASSERT(Join(Split(text, separator), {&separator, 1}) == text);
    RC_ASSERT(ParseHex(Hex(text)).value() == text);
  }));
}

TEST(Text, AnExcerptIsOneLineOfWholeCharacters) {
  EXPECT_EQ(Abbreviate(" a\nb\x1B "), "a b ");
  EXPECT_EQ(Abbreviate("aüü", 2), "aü...");
  EXPECT_LT(Abbreviate(std::string(1000, '\x80'), 10).size(), 20);
}

TEST(Text, SearchesAndSuggests) {
  EXPECT_TRUE(MatchesSearch("order", "A_SalesOrderItem"));
  EXPECT_TRUE(MatchesSearch("a_*order", "A_SalesOrder"));
  EXPECT_FALSE(MatchesSearch("a_*order", "A_SalesOrderItem"));
  EXPECT_EQ(Nearest("pasword", Names{"user", "password"}), "password");
  EXPECT_FALSE(Nearest("colour", Names{"user", "password"}));
}

TEST(Text, FormatsAndReadsNumbers) {
  EXPECT_EQ(FormatCount(-123'456), "-123,456");
  EXPECT_EQ(FormatCount(1'234'567), "1,234,567");
  for (const char* text : {"", "1 ", "1.0", "9223372036854775808"})
    EXPECT_FALSE(ParseInteger(text));
}

TEST(Secret, IsHiddenWholeEvenIfItHoldsAnother) {
  const Secret part("sesame");
  const Secret whole("open sesame now");
  EXPECT_EQ(Redact("a open sesame now b sesame"), "a *** b ***");
}

TEST(ForEachParallel, RunsEachTaskOnce) {
  std::vector<std::atomic<int>> runs(100);
  Must(ForEachParallel(runs.size(), 4, {}, [&](size_t index, const Context&) {
    ++runs[index];
    return Status();
  }));
  for (const auto& count : runs) EXPECT_EQ(count, 1);
}

TEST(ForEachParallel, TheFirstFailureInterruptsTheRest) {
  const Status status =
      ForEachParallel(9, 3, {}, [](size_t index, const Context& context) -> Status {
        if (index == 2) return Fail(ErrorKind::kData, "the cause");
        return context.Sleep(kDay);
      });
  EXPECT_TRUE(Fails(status, ErrorKind::kData, "the cause"));
}

}  // namespace
}  // namespace spile
