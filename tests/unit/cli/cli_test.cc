#include <gmock/gmock.h>

#include "core/outcomes.h"
#include "spile/app/reports/row_writer.h"
#include "spile/cli/arguments.h"
#include "spile/cli/console.h"

namespace spile::cli {
namespace {

using app::RowWriter;
using testing::ElementsAre;

Result<Arguments> Parse(const Names& words) {
  using enum Parameter::Kind;
  return ParseArguments(
      {"p", "", {{"--project", kOptional}}},
      {{"run", "", {{"TABLES", kRepeated}, {"--sum", kRepeated}, {"--full", kFlag}}},
       {"sql", "", {{"SELECT", kRequired}}}},
      words);
}

TEST(ParseArguments, OptionsAndArgumentsMix) {
  const Arguments arguments =
      Must(Parse({"--project", "run", "run", "a", "--sum", "X", "sql", "--full", "--sum=Y", "c"}));
  EXPECT_EQ(arguments.command, "run");
  EXPECT_EQ(arguments.One("--project"), "run");
  EXPECT_THAT(arguments.All("TABLES"), ElementsAre("a", "sql", "c"));
  EXPECT_THAT(arguments.All("--sum"), ElementsAre("X", "Y"));
  EXPECT_TRUE(arguments.Has("--full"));
}

TEST(ParseArguments, TextStaysAsTyped) {
  for (const char* text : {"-- comment\nSELECT 1", "[a,b]", "'x'", "\"x\"", "-5", ""}) {
    EXPECT_THAT(Must(Parse({"sql", text})).All("SELECT"), ElementsAre(text));
  }
}

TEST(ParseArguments, AFlagCannotBeGivenAValueThatItWouldIgnore) {
  EXPECT_TRUE(Fails(Parse({"run", "--full=false"}), ErrorKind::kUsage, "full"));
}

TEST(CombineExitCodes, TheGravestWins) {
  const auto combine = [](const std::vector<int>& codes) { return CombineExitCodes(codes); };
  EXPECT_EQ(combine({}), 0);
  EXPECT_EQ(combine({75, 1, 77, 0}), 77);
  EXPECT_EQ(combine({75, 3, 1}), 1);
  EXPECT_EQ(combine({0, 75}), 75);
  EXPECT_EQ(combine({2, 2}), 2);
  EXPECT_EQ(combine({2, 0}), 1);
}

std::string Render(const std::vector<Cells>& rows, const RowStyle& style) {
  std::string output;
  RowWriter writer({{"name"}, {"net", Heading::Kind::kDecimal}}, style,
                   [&](std::string_view text) { output += text; });
  for (const Cells& cells : rows) writer.Write(cells);
  writer.Finish();
  return output;
}

TEST(RowWriter, AlignsATableByDisplayWidth) {
  EXPECT_EQ(
      Render({{"東京都", "1.50"}, {"ä\n", std::nullopt}, {"", "-10.00"}}, {.null_text = "NULL"}),
      "name       net\n"
      "------  ------\n"
      "東京都    1.50\n"
      "ä\\n       NULL\n"
      "        -10.00\n");
}

TEST(RowWriter, ALongTableKeepsEveryValueWhole) {
  std::vector<Cells> rows(2000, {"a", "1"});
  rows.push_back({"wider than the rest", "2"});
  const Names lines = Split(Trim(Render(rows, {})), '\n');
  EXPECT_EQ(lines.size(), 2003U);
  EXPECT_EQ(lines.back(), "wider than the rest    2");
}

TEST(RowWriter, SpellsOddBytesInJsonAsTheLibraryDoes) {
  for (const int first : {0x00, 0x41, 0x80, 0xC2, 0xC3, 0xED, 0xFF}) {
    for (int second = 0; second < 256; ++second) {
      const std::string text{static_cast<char>(first), static_cast<char>(second)};
      ASSERT_EQ(Render({{text, std::nullopt}}, {.layout = Layout::kJson}),
                "[\n  {\"name\": " + app::Dump(text) + ", \"net\": null}\n]\n");
    }
  }
}

TEST(RowWriter, EscapesFormulasOnlyInTextAndOnlyOnRequest) {
  const std::vector<Cells> rows = {{"-A1", "-1.0"}, {"x;=A1", std::nullopt}, {"\t@A", "0"}};
  EXPECT_EQ(Render(rows, {.layout = Layout::kCsv}), "name,net\n-A1,-1.0\n\"x;=A1\",\n\"\t@A\",0\n");
  EXPECT_EQ(Render(rows, {.layout = Layout::kCsv, .escape_formulas = true}),
            "name,net\n'-A1,-1.0\n\"x;=A1\",\n\"'\t@A\",0\n");
}

}  // namespace
}  // namespace spile::cli
