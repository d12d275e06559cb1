#include "spile/stage/key_search.h"

#include <algorithm>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "stage/text_rows.h"
#include "storage/scratch.h"

namespace spile {
namespace {

constexpr char kStored[] = "doc string; year string; line long";

bool Finds(const Names& rows, const std::string& key_types, const Names& keys,
           const std::string& stored = kStored) {
  const Scratch scratch;
  const Part part = PartFrom(scratch.storage(), SchemaFrom(kStored), rows);
  const KeySearch search(*SchemaFrom(stored), *BatchFrom(SchemaFrom(key_types), keys));
  return Must(search.IsIn(*scratch.storage(), part.path));
}

rc::Gen<Names> AnyRows(int most) {
  const auto join = [](const auto& doc, const auto& year, const auto& line) {
    return doc + "|" + year + "|" + line;
  };
  const auto row = rc::gen::apply(join, rc::gen::elementOf(Names{"a", "b", "ä", "ab"}),
                                  rc::gen::elementOf(Names{"9", "10", "2026"}),
                                  rc::gen::elementOf(Names{"-1", "0", "5000000000"}));
  return rc::gen::resize(most, rc::gen::container<Names>(row));
}

RC_GTEST_PROP(KeySearch, FindsJustTheFilesWithAKey, (bool spelt)) {
  const Names rows = *AnyRows(12);
  const Names keys = *AnyRows(6);
  RC_ASSERT(Finds(rows, spelt ? "doc string; year integer; line long" : kStored, keys) ==
            (std::ranges::find_first_of(rows, keys) != rows.end()));
}

TEST(KeySearch, LooksInEveryRowGroupAndBatch) {
  const Names rows = Numbered(0, 70'000, "|2026|1");
  for (const std::string doc : {"0", "2048", "62499", "69999"}) {
    EXPECT_TRUE(Finds(rows, kStored, {doc + "|2026|1", "7|2027|1"})) << doc;
    EXPECT_FALSE(Finds(rows, kStored, {doc + "|2025|1", "7|2027|1", "7x|2026|1"})) << doc;
  }
}

TEST(KeySearch, KeepsAFileWhereItCannotTell) {
  constexpr char kSpelt[] = "doc string; year integer; line long";
  for (const std::string year : {"02026", " 2026", "+2026", "2026.2", "2.026e3", "2_026"}) {
    EXPECT_TRUE(Finds({"a|" + year + "|1"}, kSpelt, {"a|2026|1"})) << year;
  }
  EXPECT_TRUE(Finds({"~|1|1", "b|~|1", "a|2026|1"}, kStored, {"a|2026|1"}));
  EXPECT_TRUE(Finds({"a|~|1"}, kStored, {"a|~|1"}));
  EXPECT_TRUE(Finds({"a|2026-01-01|1"}, "doc string; year date; line long", {"a|2026-01-01|1"}));
  EXPECT_TRUE(Finds({"a|1|1"}, "doc string; new string", {"a|x"}, "doc string; new string"));
}

}  // namespace
}  // namespace spile
