#include "spile/source/odata/reply.h"

#include <map>

#include <arrow/record_batch.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "spile/core/calendar.h"
#include "spile/source/odata/filter.h"
#include "spile/source/odata/literal.h"
#include "spile/source/odata/metadata.h"
#include "spile/source/odata/raw_query.h"
#include "spile/source/odata/short_cut.h"

namespace spile::odata {
namespace {

using namespace std::string_literals;

constexpr std::string_view kMetadata = R"(<Edmx Version="1.0"><DataServices><Schema Namespace="N">
  <EntityType Name="T"><Key><PropertyRef Name="K"/><PropertyRef Name="N"/></Key>
    <Property Name="K" Type="Edm.String"/><Property Name="N" Type="Edm.Int64"/>
    <Property Name="Amount" Type="Edm.Decimal" Precision="31" Scale="4"/>
    <Property Name="At" Type="Edm.DateTimeOffset"/></EntityType>
  <EntityContainer Name="C"><EntitySet Name="S" EntityType="N.T"/></EntityContainer>
  </Schema></DataServices></Edmx>)";

const Resource& Set() {
  static const Resource kSet = Metadata::Parse(kMetadata).value()->Find("S").value();
  return kSet;
}

const Names kColumns = {"K", "N", "Amount", "At"};

Result<Reply> Decode(std::string body, ShortCut short_cut = FastestShortCut()) {
  const Layout layout(Set(), kColumns, Set().key);
  if (body.starts_with('<')) return DecodeAtom(body, layout, nullptr, short_cut);
  return DecodeJson(body, layout, nullptr, short_cut);
}

constexpr std::string_view kJson =
    R"({"d":{"results":[{"__metadata":{"uri":"}"},"K":"a\"}","N":"1","Amount":"1.5",)"
    R"("At":"\/Date(0+0000)\/"},{"At":null,"N":2,"K":"b"}],"__next":"S?$skiptoken=2"}})";
constexpr std::string_view kAtom =
    "<feed><entry><content><properties><K>a</K><N>1</N></properties></content></entry>"
    "<deleted-entry ref=\"S(K='b%27%27',N=2L)\"/><link rel='next' href='S?x'/></feed>";

TEST(Reply, JsonAndAtomGiveTheValuesThatWereSent) {
  EXPECT_TRUE(rc::check([](int64_t number, int64_t units) {
    const Micros at = *rc::gen::inRange<int64_t>(-12'000'000'000'000, 250'000'000'000'000) * 1000;
    const std::string amount = FormatScaled(units, 4);
    const Key sent = {"k", std::to_string(number), amount, FormatTimestamp(at)};
    for (const std::string& body :
         {Format(R"({{"d":[{{"K":"k","N":{},"Amount":{},"At":"\/Date({})\/"}}]}})", number, amount,
                 at / 1000),
          Format("<entry><properties><K>k</K><N>{}</N><Amount>{}</Amount><At>{}</At></properties>"
                 "</entry>",
                 number, amount, FormatTimestamp(at))}) {
      RC_ASSERT(KeyColumns(*Decode(body).value().rows, kColumns).At(0) == sent);
    }
  }));
}

TEST(Reply, NoPageThatIsCutShortIsAccepted) {
  for (const std::string_view page : {kJson, kAtom}) {
    ASSERT_EQ(Decode(std::string(page)).value().rows->num_rows(), 2);
    for (size_t length = 0; length < page.size(); ++length) {
      EXPECT_FALSE(Decode(std::string(page.substr(0, length)))) << page.substr(0, length);
    }
  }
}

TEST(Reply, ADamagedPageGivesAnErrorOrSoundRows) {
  EXPECT_TRUE(rc::check([](bool atom) {
    std::string page(atom ? kAtom : kJson);
    for (int damage = *rc::gen::inRange(1, 4); damage > 0; --damage) {
      const size_t at = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, page.size()));
      page[at] = *rc::gen::elementOf(std::string("\"\\{}[],:<>/&'( 9-\xFF"));
    }
    const auto reply = Decode(page);
    if (reply) RC_ASSERT(reply->rows->ValidateFull().ok());
  }));
}

std::string Any(const Names& choices) { return *rc::gen::elementOf(choices); }

std::string Mostly(const Names& usual, const Names& odd) {
  return Any(*rc::gen::resize(100, rc::gen::inRange(0, 25)) == 0 ? odd : usual);
}

/// Text that ends anywhere in a vector of any width.
std::string Filler() { return std::string(*rc::gen::resize(100, rc::gen::inRange(0, 140)), 'f'); }

/// A page of rows that are alike but for their values, with now and then one that is not.
std::string PageOfLikeRows() {
  const std::string space = Any({"", " ", "\n\t"});
  const std::string other = Any({R"("__metadata":{"etag":"W/\"1\"","n":{"m":1}})",
                                 R"("@odata.etag":"1")", R"("X":[])", "\"X" + Filler() + "\":1"});
  Names rows(*rc::gen::resize(100, rc::gen::inRange(1, 8)));
  for (std::string& row : rows) {
    const Names members = {
        Mostly({other}, {R"("@removed":{})", R"("K":"twice")", R"("X":[1])"}),
        "\"K\":" + space +
            Mostly({R"("")", R"("a")", R"("sixteen bytes or more, \"quoted\"")", R"("ä\u00e4\\")",
                    R"x("\/Date(1)\/")x", R"x("\/Date(\t)\/")x", "null", "true", "-1e+3",
                    '"' + Filler() + '"', '"' + Filler() + R"(\"ä")"},
                   {R"("\ud800")", R"("\x")", "\"\n\"", "\"\\\n\"", "[]", "{}", "nul", "1x"}),
        "\"N\":" + Mostly({"1", R"("-2")", "null"}, {"1.5", "false", "nullx"}) + space,
        "\"At\":" + Mostly({R"x("\/Date(1+0000)\/")x", R"x("/Date(-1+0060)/")x", "null",
                            R"("2024-02-30T00:00:00Z")"},
                           {R"x("\/Date(x)\/")x", R"("\/")"})};
    row = "{" + Join(members, "," + space) + "}";
  }
  const auto [before, after] = *rc::gen::elementOf(std::vector<std::pair<std::string, std::string>>{
      {R"({"d":{"__count":"9","results":[)", R"(],"__next":"S?x"}})"},
      {R"({ "d" : [ )", "]}"},
      {R"({"@odata.context":"\"","value":[)", "]}"}});
  return before + Join(rows, "," + space) + Mostly({""}, {","}) + after;
}

/// The same in Atom.
std::string PageOfLikeEntries() {
  const std::string space = Any({"", " ", "\r\n\t"});
  const std::string other = "d:X" + Filler();
  const auto [open, close] = *rc::gen::elementOf(std::vector<std::pair<std::string, std::string>>{
      {R"(<content type="application/xml"><m:properties>)", "</m:properties></content>"},
      {R"(<content src="x"/><m:properties>)", "</m:properties>"},
      {"<content/><content><m:properties>", "</m:properties></content>"},
      {"<link><m:properties>", "</m:properties></link>"}});
  const auto element = [&](const std::string& name, const std::string& text) {
    const std::string end = Format(">{}</{}>", text, name);
    return Format("{}<{}", space, name) +
           Mostly({end, end, R"( m:type="ä")" + end, "/>", R"( m:null="true" />)"},
                  {R"( m:null="false")" + end, R"( null="&#116;rue")" + end, " a='1'" + end,
                   R"( a="1"b="2")" + end, "s" + end, ">1</d:Other>"});
  };
  std::string page = Mostly({R"(<?xml version="1.0" encoding="utf-8"?><feed><m:count>9</m:count>)"},
                            {R"(<?xml version="1.0" encoding="iso-8859-1"?><feed>)", "<feed><!--",
                             "<feed/><feed>", R"x(<feed><deleted-entry ref="S(K='a',N=1)"/>)x"});
  for (int rows = *rc::gen::resize(100, rc::gen::inRange(1, 8)); rows > 0; --rows) {
    page += space + Mostly({"<entry>", R"(<entry m:etag="W/&quot;1&quot;">)"}, {"<entry/>"});
    page += element("id", Filler()) + open + element(other, "1");
    page += element("d:K", Mostly({"a", " \r\n", Filler(), "ä &amp; &#228;&lt;&x", "a>b"},
                                  {"<![CDATA[<]]>", "a<!-- -->b", "<b/>", "\xFF", "&#xD800;"}));
    page += element("d:N", Mostly({"1", "-2", "&#51;"}, {"1.5"}));
    page += element("d:At", Any({"2024-02-29T10:00:00Z", "2024-02-30T00:00:00Z"}));
    page += space + close + "</entry>";
  }
  return page + Mostly({R"(<link rel="next" href="S?x"/></feed>)"}, {"--></feed>"});
}

/// Holds each short cut that this processor can run against the parser.
void CheckShortCuts(std::string (*make_page)(), decltype(&TakeUniformRows) take) {
  const Layout layout(Set(), kColumns, Set().key);
  std::map<ShortCut, int> shortened;
  EXPECT_TRUE(rc::check([&](bool damaged) {
    std::string page = make_page();
    if (damaged) {
      page[*rc::gen::resize(100, rc::gen::inRange<size_t>(1, page.size()))] =
          *rc::gen::elementOf("\"\\{}[],: 9n\n\xFF<>/&=\0"s);
    }
    const auto plain = Decode(page, ShortCut::kNone);
    for (const auto short_cut : {ShortCut::kPortable, ShortCut::kAvx2}) {
      if (short_cut > FastestShortCut()) break;
      const auto fast = Decode(page, short_cut);
      RC_ASSERT(fast.has_value() == plain.has_value());
      if (!plain) continue;
      RC_ASSERT(fast->rows->Equals(*plain->rows));
      RC_ASSERT(std::tie(fast->kinds, fast->next, fast->count, fast->shifted) ==
                std::tie(plain->kinds, plain->next, plain->count, plain->shifted));
      RowBuilder builder(layout, nullptr);
      std::string copy = page;
      shortened[short_cut] += take(copy, layout, short_cut, builder).size() < page.size() ? 1 : 0;
    }
  }));
  EXPECT_GT(shortened[ShortCut::kPortable], 0);
  for (const auto& [short_cut, pages] : shortened) EXPECT_EQ(pages, shortened[ShortCut::kPortable]);
}

TEST(Reply, TheShortCutsAgreeWithTheJsonParser) { CheckShortCuts(PageOfLikeRows, TakeUniformRows); }

TEST(Reply, TheShortCutsAgreeWithTheXmlParser) {
  CheckShortCuts(PageOfLikeEntries, TakeUniformEntries);
}

TEST(Reply, ATombstoneTakesItsKeyFromItsUrl) {
  const Reply reply = Decode(std::string(kAtom)).value();
  EXPECT_EQ(reply.kinds, (std::vector{RowKind::kPartial, RowKind::kTombstone}));
  EXPECT_EQ(KeyColumns(*reply.rows, Set().key).At(1), (Key{"b'", "2"}));
}

TEST(Filter, TextStaysText) {
  EXPECT_TRUE(rc::check([] {
    const auto text = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("' (),or%")));
    const Condition condition{Condition::Op::kEqual, "K", text};
    RC_ASSERT(ImpliedBy(ToFilter(condition, Set()).text, Set()).condition == condition);
    RC_ASSERT(FromLiteral(ToLiteral(*Set().Find("K"), text, false)) == text);
  }));
}

TEST(Filter, ComparesCompositeKeysColumnByColumn) {
  EXPECT_EQ(RangeFilter({Key{"a", "1"}, Key{"c", "3"}}, Set().key, Set()),
            "K ge 'a' and (K gt 'a' or (K eq 'a' and N gt 1L)) and "
            "K le 'c' and (K lt 'c' or (K eq 'c' and N le 3L))");
}

TEST(Filter, ARawFilterImpliesNoMoreThanItSays) {
  const auto implied = [](std::string_view text) {
    return ToSql(ImpliedBy(text, Set()).condition);
  };
  EXPECT_EQ(implied("K ne 'a'"), R"("K" <> 'a' OR "K" IS NULL)");
  EXPECT_EQ(implied("length(K) eq 1 and not (N ne 2L)"), R"("N" = '2')");
  EXPECT_EQ(implied("length(K) eq 1 or N eq 2L"), "TRUE");
  EXPECT_EQ(implied("not (length(K) eq 1 and N eq 2L)"), "TRUE");
  EXPECT_EQ(implied(std::string(10'000, '(')), "TRUE");
}

}  // namespace
}  // namespace spile::odata
