#include "spile/project/yaml_writer.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "spile/project/document.h"
#include "spile/settings/references.h"

namespace spile::project {
namespace {

TEST(YamlWriter, LaysOutADocument) {
  Yaml root = Yaml::Map();
  root.Comment("Two\nlines");
  Yaml& source = root.Set("sources", Yaml::Map()).Set("s4", Yaml::Map()).Comment("Above");
  source.Set("client", "010").Remark("beside");
  source.Set("password", Yaml::Env("S4_PASSWORD"));
  source.Set("insecure_http", "true").Disable();
  Yaml& table = root.Set("jobs", Yaml::Map()).Set("a", Yaml::Map()).Inline();
  table.Set("columns", Yaml::List({"A", "B,C"}));
  table.Set("rename", Yaml::Map());
  EXPECT_EQ(root.Render(), R"(# Two
# lines

sources:
  # Above
  s4:
    client: "010"   # beside
    password: ${env:S4_PASSWORD}
    # insecure_http: true

jobs:
  a: {columns: [A, "B,C"], rename: {}}
)");
}

RC_GTEST_PROP(YamlWriter, AnyTextIsReadBackAsItWas, ()) {
  const Names pieces = {"a",      "0",      " ",      "\n", "\r",  "\t",      "#",
                        ":",      "'",      "\"",     "\\", "$",   "{",       "}",
                        "[",      ",",      "- ",     "&",  "*",   "null",    "\u0085",
                        "\u00A0", "\u2028", "\uFEFF", "é",  "---", "${env:X}"};
  const std::string text =
      Join(*rc::gen::resize(8, rc::gen::container<Names>(rc::gen::elementOf(pieces))), "");
  Yaml root = Yaml::Map();
  root.Comment(text);
  root.Set("block", Yaml::Map()).Set(text, text).Comment(text).Remark(text);
  root.Set("flow", Yaml::Map()).Inline().Set(text, text);
  root.Set("list", Yaml::List({text}));
  root.Set("off", Yaml::Map()).Disable().Set(text, text);

  const auto read = ParseYaml(root.Render(), "test");
  RC_ASSERT(read.has_value());
  RC_ASSERT(read->Keys() == (Names{"block", "flow", "list"}));
  for (const Node& section : read->children) {
    RC_ASSERT(section.children.size() == 1U);
    RC_ASSERT(section.key == "list" || section.children[0].key == text);
    RC_ASSERT(settings::ResolveReferences(section.children[0].text, ".").value_or("?") == text);
  }
}

}  // namespace
}  // namespace spile::project
