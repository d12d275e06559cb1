#include <algorithm>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <zlib.h>

#include "core/outcomes.h"
#include "spile/core/surrogates.h"
#include "spile/source/abap/addon/wire.h"
#include "spile/source/abap/call/soap.h"
#include "spile/source/abap/read_table/key_bounds.h"
#include "spile/source/abap/read_table/open_sql.h"

namespace spile::abap {
namespace {

using namespace std::string_literals;
using Op = Condition::Op;
using Views = std::vector<std::string_view>;

std::string Framed(const std::string& lines, const std::string& version = "1") {
  std::string packed(compressBound(lines.size()), '\0');
  uLongf size = packed.size();
  compress(reinterpret_cast<Bytef*>(packed.data()), &size,
           reinterpret_cast<const Bytef*>(lines.data()), lines.size());
  // Without zlib's header and checksum.
  return Format("spile\t{}\t{}\n", version, lines.size()) + packed.substr(2, size - 6);
}

RC_GTEST_PROP(Wire, CarriesAnyText, ()) {
  const auto text = rc::gen::container<std::string>(rc::gen::elementOf("\\\t\nnt\r\0a"s));
  const Names fields = *rc::gen::container<Names>(text);
  Request request("read");
  request.Add("last", fields);
  Reply reply = Must(Reply::Parse(Framed(request.Finish() + "end\t0\t0\n")));
  RC_ASSERT(reply.First("last") == fields);
}

TEST(Wire, RefusesWhatIsNotWhole) {
  const std::string whole = Framed("values\tA\tx\nend\t1\t0\n");
  EXPECT_EQ(Must(Reply::Parse(whole)).count(), 1);
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_TRUE(Fails(Reply::Parse(whole.substr(0, size)), ErrorKind::kMalformed, "")) << size;
  }
  for (const char* lines : {"values\tA\tx\n", "end\t1\n", "end\t-1\t0\n", "a\t\xFF\nend\t0\t0\n"}) {
    EXPECT_TRUE(Fails(Reply::Parse(Framed(lines)), ErrorKind::kMalformed, "damaged")) << lines;
  }
  EXPECT_TRUE(Fails(Reply::Parse(Framed("end\t0\t0\n", "2")), ErrorKind::kRefused, "version 2"));
}

TEST(Soap, KeepsBlanksAndControlCharacters) {
  const Call call{.function = "/A/F", .outputs = {{"DATA", {"WA"}}, {"ET_DATA", {"LINE"}}}};
  const std::string body =
      "<s:Envelope><s:Body><n0:_-A_-F.Response><DATA>\n<item><WA>  </WA></item><item><WA/></item>"
      "<item><WA>a\0b&#0;\r\n&amp;lt;&#x1F600;</WA></item></DATA></n0:_-A_-F.Response></s:Body>"
      "</s:Envelope>"s;
  Answer answer = Must(ParseEnvelope(body, call));
  EXPECT_EQ(answer.tables["DATA"], (Views{"  ", "", "a\0b\0\r\n&lt;😀"s}));
  EXPECT_FALSE(answer.tables.contains("ET_DATA"));
  for (size_t size = 0; size < body.size(); ++size) {
    EXPECT_TRUE(Fails(ParseEnvelope(body.substr(0, size), call), ErrorKind::kMalformed, ""))
        << size;
  }
}

TEST(Soap, JoinsTheHalvesOfAPairAndKeepsOneThatIsAlone) {
  const Call call{.function = "F", .outputs = {{"DATA", {"WA"}}}};
  for (const char* text : {"&#55357;&#xDE00;&#xd83d;", "\xED\xA0\xBD\xED\xB8\x80\xED\xA0\xBD"}) {
    Answer answer = Must(ParseEnvelope(Format("<Envelope><Body><F.Response><DATA><item><WA>{}</"
                                              "WA></item></DATA></F.Response></Body></Envelope>",
                                              text),
                                       call));
    EXPECT_EQ(EscapeSurrogates(answer.tables["DATA"][0]), R"(😀\ud83d)");
  }
}

TEST(Lines, AreCutByUtf16Units) {
  const Field text{"T", "CHAR", 3};
  const Field number{"N", "DEC", 5, 2};
  const std::vector<Slot> slots = {{0, 3}, {3, 5}};
  const Rows rows =
      Must(CutLines(Views{"😀ü1.50-", " a"}, {&text, &number}, slots, WidthRule::kUtf16));
  EXPECT_EQ(rows.columns, (std::vector<Views>{{"😀ü", " a"}, {"-1.50", ""}}));
  const Rows halves = Must(CutLines(Views{"ab😀c"}, {&text, &text}, slots, WidthRule::kUtf16));
  EXPECT_EQ(EscapeSurrogates(halves.columns[0][0]), R"(ab\ud83d)");
  EXPECT_EQ(EscapeSurrogates(halves.columns[1][0]), R"(\ude00c)");
}

TEST(Lines, AreCutByBytesWithoutUnicode) {
  const Field text{"T", "CHAR", 3};
  const std::vector<Slot> slots = {{0, 3}, {3, 3}};
  const auto cut = [&](std::string_view line, WidthRule rule) {
    return CutLines(Views{line}, {&text, &text}, slots, rule);
  };
  EXPECT_EQ(Must(cut("山ｱ°C", WidthRule::kShiftJis)).columns,
            (std::vector<Views>{{"山ｱ"}, {"°C"}}));
  EXPECT_EQ(Must(cut("é 北", WidthRule::kDoubleByte)).columns, (std::vector<Views>{{"é"}, {"北"}}));
  EXPECT_TRUE(Fails(cut("北京", WidthRule::kDoubleByte), ErrorKind::kData, "across"));
}

TEST(Lines, LoseTheUsersDisplaySettingsOrFail) {
  const auto stored = [](const Field& field, std::string_view shown) -> std::string {
    const auto comma = [](const Field&, std::string_view) { return ','; };
    const auto rows = SplitLines(Views{shown}, {&field}, "|", comma);
    return rows ? std::string(rows->columns[0][0]) : "refused";
  };
  for (const char* shown : {"20240301", "01.03.2024", "03/01/2024", "03-01-2024", "2024/03/01"}) {
    EXPECT_EQ(stored({"D", "DATS", 8}, shown), "20240301") << shown;
  }
  for (const char* shown : {"1.234,500-", "1,234.500-", "1 234,500-", "-1234.500"}) {
    EXPECT_EQ(stored({"Q", "QUAN", 13, 3}, shown), "-1234.500") << shown;
  }
  for (const Field& field : {Field{"I", "INT4", 10}, Field{"Q", "QUAN", 13, 3},
                             Field{"F", "FLTP", 16, 16}, Field{"D", "D34R", 34}}) {
    EXPECT_EQ(stored(field, "98.000-"), "-98000") << field.type;
  }
  EXPECT_EQ(stored({"D", "D34R", 34}, "1,234,567.5"), "1234567.5");
  EXPECT_EQ(stored({"D", "D34R", 34}, "0.125"), "0.125");
  EXPECT_EQ(stored({"F", "FLTP", 16, 16}, "9.800E+04"), "9.800E+04");
  EXPECT_EQ(stored({"I", "INT4", 10}, "98,5"), "refused");
  EXPECT_EQ(stored({"C", "CURR", 15, 2}, "98.000"), "refused");
  EXPECT_EQ(stored({"Q", "QUAN", 13, 3}, "1,5"), "refused");
  EXPECT_EQ(stored({"D", "DATS", 8}, "1445/08/20"), "refused");
  EXPECT_EQ(stored({"T", "TIMS", 6}, "01:00:00 PM"), "refused");
  EXPECT_EQ(stored({"C", "CHAR", 3}, "a|b"), "refused");
}

TEST(Options, AreWrappedBetweenTokensAndLetNullsCountAsInitial) {
  const Definition table{.fields = {{"A", "CHAR", 80}, {"N", "DEC", 5}, {"K", "CHAR", 1, 0, true}}};
  const std::string quotes(34, '\'');
  const Condition where =
      AllOf({{Op::kEqual, "A", quotes}, AnyOf({{Op::kLess, "N", "5"}, {Op::kLess, "K", "X"}})});
  EXPECT_EQ(ToOptions(where, table),
            (Names{"A =", Quote(quotes), "AND ( ( N < '5' OR N IS NULL ) OR K < 'X' )"}));
  EXPECT_TRUE(FitsOptions(quotes + "'"));
  EXPECT_FALSE(FitsOptions(quotes + "'a"));
}

TEST(Bounds, AreDealtIntoEvenSharesThatEndAtAsciiKeys) {
  const auto dealt = [](const Names& keys, size_t wanted) {
    std::vector<StoredKey> bounds;
    for (const std::string& key : keys) bounds.push_back({key});
    std::string text;
    for (const Partition& partition : ToPartitions(bounds, wanted)) {
      for (const StoredKey& bound : partition.page_bounds) text += bound[0];
      text += partition.up_to ? "[" + partition.up_to->at(0) + "]" : ".";
    }
    return text;
  };
  EXPECT_EQ(dealt({"a", "b", "c", "d", "e"}, 3), "a[b]c[d]e.");
  EXPECT_EQ(dealt({"a", "aü", "c", "d", "e"}, 3), "aaü[c][d]e.");
  EXPECT_EQ(dealt({"a"}, 9), "[a].");
}

RC_GTEST_PROP(Bounds, AscendAndSplitTheSample, ()) {
  const Field field{"K", "CHAR", 100};
  const auto letters = rc::gen::container<std::string>(rc::gen::elementOf("ab'\t"s));
  std::vector<StoredKey> sample;
  for (const std::string& key : *rc::gen::container<Names>(letters)) sample.push_back({key});
  const auto bounds = ChooseBounds({&field}, sample, *rc::gen::inRange<size_t>(1, 20));
  RC_ASSERT(std::ranges::adjacent_find(bounds, std::greater_equal()) == bounds.end());
  for (const StoredKey& bound : bounds) {
    RC_ASSERT(FitsOptions(bound[0]));
    RC_ASSERT(std::ranges::min(sample) <= bound && bound < std::ranges::max(sample));
  }
}

}  // namespace
}  // namespace spile::abap
