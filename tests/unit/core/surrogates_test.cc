#include "spile/core/surrogates.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "spile/core/text.h"

namespace spile {
namespace {

TEST(Surrogates, AreSpeltOutOnlyIfAlone) {
  const std::string whole = "aü힣😀";
  EXPECT_EQ(ToWtf8(u"aü힣😀"), whole);
  EXPECT_FALSE(HasSurrogate(whole));
  const std::string halves = ToWtf8(std::u16string{0xDE00, u'힣', 0xD83D});
  EXPECT_EQ(EscapeSurrogates(halves), R"(\ude00힣\ud83d)");
  EXPECT_EQ(Abbreviate(halves), R"(\ude00힣\ud83d)");
  EXPECT_FALSE(IsWtf8("\xED\xA0"));
}

RC_GTEST_PROP(Surrogates, SurviveAsWtf8, ()) {
  const std::u16string edges = {0,      0x7F,   0x80,   0x7FF,  0x800,
                                0xD800, 0xDBFF, 0xDC00, 0xDFFF, 0xFFFF};
  std::u16string units;
  for (const size_t at :
       *rc::gen::container<std::vector<size_t>>(rc::gen::inRange<size_t>(0, edges.size()))) {
    units += edges[at];
  }
  const bool survives = IsWtf8(ToWtf8(units)) && ToUtf16(ToWtf8(units)) == units;
  RC_ASSERT(survives);
}

}  // namespace
}  // namespace spile
