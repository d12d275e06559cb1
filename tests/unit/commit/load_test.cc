#include "commit/loads.h"
#include "spile/commit/duplicates.h"
#include "spile/commit/schema_change.h"

namespace spile {
namespace {

using namespace write_modes;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Loading : testing::Test, LoadedLake {};

TEST_F(Loading, NothingNewCommitsNothing) {
  columns = kEveryType;
  key = {"t", "wide", "at", "x", "d"};
  EXPECT_EQ(Do(Make(kMerge, {ExtremeRows()})), "+3 ~0 -0");
  EXPECT_EQ(Do(Make(kMerge, {ExtremeRows()}, true)), "+0 ~0 -0");
  EXPECT_EQ(Open()->version(), 0);
  Load load = Make(kMerge, {ExtremeRows()});
  load.position = "later";
  Do(load);
  EXPECT_EQ(Count(1, "add") + Count(1, "remove"), 0);
  EXPECT_EQ(Open()->position(), "later");
  EXPECT_THAT(Strays(), IsEmpty());
  EXPECT_THAT(Must(destination->List({})), ElementsAre(name));
}

TEST_F(Loading, NoNewVersionCommitsNothing) {
  columns = kEveryType;
  key = {"t", "wide", "at", "x", "d"};
  EXPECT_EQ(Do(Make(kAppendVersions, {ExtremeRows()})), "+3 ~0 -0");
  EXPECT_EQ(Do(Make(kAppendVersions, {ExtremeRows()}, true)), "+0 ~0 -0");
  EXPECT_EQ(Open()->version(), 0);
}

TEST_F(Loading, ChangesThatAWeakHashWouldMiss) {
  columns = "id integer; big decimal(23,2); a string; b string; m integer; n integer";
  for (const char* row :
       {"1|0|ab|c|1|2", "1|-0.01|ab|c|1|2", "1|-0.01|a|bc|1|2", "1|-0.01|bc|a|1|2",
        "1|-0.01|bc|a|2|1", "1|-0.01|bca||2|1", "1|-0.01|bca|~|2|1", "1|-0.01|~|bca|2|1",
        "1|-0.01|~|bca|~|0", "1|-0.01|~|bca|0|~", "1|~|~|bca|0|~"}) {
    const Applied applied = Must(Try(Make(kMerge, {{row}})));
    EXPECT_EQ(applied.inserted + applied.updated, 1) << row;
  }
}

TEST_F(Loading, VersionsWithoutATimeLearnWhichIsTheNewest) {
  Do(Make(kAppend, {{"1|a", "1|b", "2|a"}}));
  EXPECT_EQ(Do(Make(kAppendVersions, {{"1|a", "2|a"}})), "+0 ~0 -0");
  EXPECT_THAT(Rows("id, v, _loaded_at IS NULL"), ElementsAre("1|a|false", "1|b|true", "2|a|true"));
  EXPECT_EQ(Do(Make(kAppendVersions, {{"1|b", "2|a"}})), "+1 ~0 -0");
}

TEST_F(Loading, AVersionIsLaterThanTheLastWhateverTheClockSays) {
  columns = "id integer; v string; _loaded_at timestamp";
  Do(Make(kAppend, {{"1|a|2999-01-01T00:00:00Z"}}));
  Do(Make(kAppendVersions, {{"1|b|2024-01-01T00:00:00Z"}}));
  EXPECT_THAT(Rows("v, year(_loaded_at), microsecond(_loaded_at)"),
              ElementsAre("a|2999|0", "b|2999|1"));
}

TEST_F(Loading, ARetypedKeyFindsItsRows) {
  for (const auto& [old_type, old_keys, new_type, new_key] :
       std::vector<std::tuple<std::string, Names, std::string, std::string>>{
           {"string", {"007", "A7"}, "bigint", "7"},
           {"integer", {"7", "8"}, "string", "0007"},
           {"integer", {"7", "8"}, "decimal(9,2)", "7"},
           {"string", {"20240110", "20240101"}, "date", "2024-01-10"},
           {"timestamp", {"2024-01-10T10:00:00Z", "~"}, "decimal(15,0)", "20240110100000"},
           {"binary", {"CAFE", "CA"}, "string", "cafe"}}) {
    LoadedLake lake;
    lake.columns = Format("id {}; v string", old_type);
    lake.Do(lake.Make(kReplace, {{old_keys[0] + "|stays", old_keys[1] + "|goes"}}));
    lake.columns = Format("id {}; v string", new_type);
    EXPECT_EQ(lake.Do(lake.Make(kRebuild, {{new_key + "|stays"}}, true)), "+1 ~0 -1") << new_type;
    EXPECT_THAT(lake.Rows(name.Deleted(), "v"), ElementsAre("goes"));
  }
}

TEST_F(Loading, SavedRowsAreRenamedOnceThoughTheReloadFails) {
  columns = "id integer; a string; b string";
  Do(Make(kReplace, {{"1|a|b", "2|a|b"}}));
  Do(Make(kMerge, {{"2|~|~|true"}}));
  Load load = Make(kRebuild, {{"1|b|a"}}, true);
  load.sources = {{"a", "b"}, {"b", "a"}};
  const auto table = Open();
  const Context context;
  const auto never_committed = PendingWrite::Plan(load, *table, SharedDatabase(), context);
  ASSERT_TRUE(never_committed.value()->SaveDeleted(*destination, name));
  Do(load);
  EXPECT_THAT(Rows(name.Deleted(), "id, a, b"), ElementsAre("2|b|a"));
}

TEST_F(Loading, TheSignOfZeroIsAChange) {
  columns = "id integer; d double";
  Do(Make(kReplace, {{"1|0"}}));
  EXPECT_EQ(Do(Make(kMerge, {{"1|-0"}})), "+0 ~1 -0");
  EXPECT_THAT(Rows(), ElementsAre("1|-0"));
}

TEST_F(Loading, AdoptsAFirstLoadAndAReloadThatChangesMostRows) {
  for (const char* value : {"|a", "|b"}) {
    const Load load = Make(kMerge, {Numbered(0, 10, value)}, true);
    EXPECT_THAT(Log(Must(Try(load)).version), HasSubstr(load.parts[0].path));
  }
}

TEST_F(Loading, AReloadFindsItsFewChangesAmongManyRows) {
  columns = "id integer; d double";
  Do(Make(kReplace, {Numbered(0, 3000, "|0")}));
  const Names rest = {"1|-0", "2|~", "3000|0"};
  EXPECT_EQ(Do(Make(kMerge, {rest, Numbered(3, 3000, "|0")}, true)), "+1 ~2 -1");
  Names all = Numbered(3, 3000, "|0");
  all.append_range(rest);
  EXPECT_EQ(Rows(), Sorted(all));
  EXPECT_THAT(Saved(), ElementsAre("0|0"));

  Do(Make(kAppend, {{"7|0"}}));
  EXPECT_TRUE(Fails(Try(Make(kMerge, {all}, true)), ErrorKind::kData, "2 rows have id=7"));
}

TEST_F(Loading, GuardsAgainstMassDeletes) {
  Do(Make(kReplace, {Numbered(0, 1100, "|a")}));
  for (const auto* const method : {kReplace, kMerge}) {
    const Load load = Make(method, {Numbered(111, 1100, "|a")}, true);
    EXPECT_TRUE(Fails(Try(load), ErrorKind::kMassDelete, "lose 111 of its 1,100 rows"));
    EXPECT_THAT(Strays(), ElementsAre(load.parts[0].path));
    DiscardParts(*storage, load.parts);
  }
  EXPECT_THAT(Saved(), IsEmpty());
  EXPECT_EQ(Do(Make(kMerge, {Numbered(110, 1100, "|a")}, true)), "+0 ~0 -110");
  Load load = Make(kReplace, {Numbered(0, 101, "|a")});
  load.allow_mass_delete = true;
  EXPECT_EQ(Do(load), "+101 ~0 -889");
  EXPECT_TRUE(Fails(Try(Make(kReplace, {Numbered(0, 80, "|a")})), ErrorKind::kMassDelete, "21 of"));
  EXPECT_EQ(Do(Make(kReplace, {Numbered(0, 81, "|a")})), "+81 ~0 -20");
  load = Make(kReplace, {{"1|a"}});
  load.allow_mass_delete = true;
  EXPECT_EQ(Do(load), "+1 ~0 -80");
  EXPECT_TRUE(Fails(Try(Make(kReplace, {})), ErrorKind::kMassDelete, "run again"));
  EXPECT_TRUE(Fails(Try(Make(kMerge, {{"1|~|true"}})), ErrorKind::kMassDelete, "lose all"));
}

TEST_F(Loading, NamesAKeyThatIsNotUnique) {
  const Load load = Make(kAppend, {{"1|a", "~|a"}, {"2|a", "~|b"}});
  EXPECT_TRUE(Fails(CheckUnique(*storage, load.parts, key, SharedDatabase(), {}), ErrorKind::kData,
                    "2 rows have id=null"));
  Must(CheckUnique(*storage, load.parts, {"id", "v"}, SharedDatabase(), {}));
  Do(load);
  EXPECT_EQ(Do(Make(kMerge, {{"1|b"}})), "+0 ~1 -0");
  EXPECT_TRUE(Fails(Try(Make(kMerge, {{"~|a"}})), ErrorKind::kData, "stored table: 2 rows have"));
}

TEST_F(Loading, TakesNarrowerPartsInAnotherOrderAndDeletesThatAreBareKeys) {
  columns = "ID bigint; amount decimal(15,3)";
  Do(Make(kReplace, {{"1|1", "2|2", "3|3"}}));
  columns = "amount decimal(5,2); id integer; _rescued string";
  Load load = Make(kMerge, {{"1|1|~", "2.25|2|~", "4|4|{}"}});
  load.parts.push_back(
      PartFrom(storage, SchemaFrom("id integer; _spile_delete boolean"), {"3|true", "9|true"}));
  EXPECT_EQ(Do(load), "+1 ~1 -1");
  Do(Make(kAppend, {{"5|5|~"}}));
  EXPECT_THAT(Rows(), ElementsAre("1|1.000|~", "2|2.250|~", "4|4.000|{}", "5|5.000|~"));
  EXPECT_THAT(Saved(), ElementsAre("3|3.000|~"));
  EXPECT_THAT(Strays(), IsEmpty());
}

TEST_F(Loading, SavedRowsFollowSchemaChanges) {
  Do(Make(kReplace, {Numbered(1, 4, "|a")}));
  Do(Make(kMerge, {{"1|~|true"}}));
  columns = "id decimal(12,1); w date";
  Do(Make(kReplace, {Numbered(2, 4, "|2024-01-01")}));
  Do(Make(kMerge, {{"2|~|true"}}));
  EXPECT_THAT(Saved(), ElementsAre("1.0|a|~", "2.0|~|2024-01-01"));
  EXPECT_THAT(Rows(name.Deleted(), "now() - _deleted_at < INTERVAL 1 HOUR"), testing::Each("true"));
}

TEST_F(Loading, NewColumnsFillCurrentVersions) {
  columns = "id integer; v string; _rescued string";
  Do(Make(kAppendVersions, {{"1|old|~", "2|now|~", "3|gone|~"}}));
  Do(Make(kAppendVersions, {{"1|now|~"}}));
  columns += "; day date";
  EXPECT_EQ(
      Do(Make(kAppendVersions,
              {{"1|now|~|2024-01-01", R"(2|now|{"day":"2024-02-30"}|~)", "4|new|~|~"}}, true)),
      "+1 ~2 -0");
  EXPECT_THAT(Versions(),
              ElementsAre("1|now|~|2024-01-01", "1|old|~|~", R"(2|now|{"day":"2024-02-30"}|~)",
                          "3|gone|~|~", "4|new|~|~"));
}

TEST_F(Loading, AMergeLargerThanMemorySpills) {
  const auto small =
      Must(sql::Database::Open({scratch.path() + "/_spill", 100'000'000, /*threads=*/1}));
  const auto parts = [&](int begin, int end, int version) {
    PartSeries series(storage, SchemaFrom(columns));
    Must(small->Query(Format("SELECT range::INTEGER AS id, repeat(md5(range || '{}'), 16) AS v "
                             "FROM range({}, {})",
                             version, begin, end),
                      [&](const Batch& batch) { return series.Write(batch); }, {}));
    return Must(series.Take());
  };
  Do({.schema = SchemaFrom(columns), .parts = parts(0, 300'000, 1)});
  const Load load{kMerge, SchemaFrom(columns), key, parts(50'000, 350'000, 2)};
  const Applied applied = Must(Apply(load, *destination, name, *Open(), *small, {}));
  EXPECT_EQ(applied.updated, 250'000);
  EXPECT_EQ(
      Must(small->Integer(Format("SELECT count(DISTINCT id) FROM {} WHERE v = repeat(md5(id || "
                                 "if(id < 50000, '1', '2')), 16)",
                                 Must(Open()->Relation({}, *small, {}))),
                          {})),
      350'000);
}

TEST(ChangeSchema, KeepsTheTypeThatHoldsBoth) {
  for (const auto& [stored, incoming, both] :
       std::vector<std::array<std::string, 3>>{{"integer", "bigint", "bigint"},
                                               {"bigint", "smallint", "bigint"},
                                               {"float", "double", "double"},
                                               {"bigint", "decimal(18,0)", "bigint"},
                                               {"bigint", "decimal(19,0)", "decimal(19,0)"},
                                               {"integer", "decimal(5,2)", "decimal(12,2)"},
                                               {"decimal(13,2)", "decimal(9,4)", "decimal(15,4)"},
                                               {"decimal(13,2)", "tinyint", "decimal(13,2)"}}) {
    const auto change = Must(ChangeSchema(SchemaFrom("a " + stored), SchemaFrom("A " + incoming)));
    EXPECT_TRUE(change.schema->Equals(SchemaFrom("a " + both))) << stored << " " << incoming;
    EXPECT_EQ(change.widened,
              both == stored ? Names() : Names{Format("a from {} to {}", stored, both)});
  }
}

TEST(ChangeSchema, SaysWhatWouldBeLost) {
  const Schema stored = SchemaFrom("a decimal(38,0); b bigint; c date");
  EXPECT_TRUE(Fails(ChangeSchema(stored, SchemaFrom("a decimal(3,1); b double")), ErrorKind::kData,
                    "column a has changed from decimal(38,0) to decimal(3,1); column b has changed "
                    "from bigint to double; column c is gone"));
  for (const char* columns :
       {"Net Amount date", "a(b) date", "a date; A date", "_spile_row date"}) {
    EXPECT_TRUE(Fails(ChangeSchema(nullptr, SchemaFrom(columns)), ErrorKind::kData, "`rename`"));
  }
  EXPECT_THAT(
      Must(ChangeSchema(SchemaFrom("a date"), SchemaFrom("b date; a date; _rescued string"))).added,
      ElementsAre("b"));
}

}  // namespace
}  // namespace spile
