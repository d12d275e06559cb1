#include "spile/sql/scan_pushdown.h"

#include <fstream>

#include <gtest/gtest.h>

#include "core/outcomes.h"
#include "core/scratch_folder.h"
#include "spile/sql/confine.h"

namespace spile::sql {
namespace {

Names FiltersOf(std::string_view query) {
  Names filters;
  for (const auto& [table, condition, typed] : Must(ParseScanPushdown(query)).filters) {
    filters.push_back(Format("{}.{}: {}", table.schema, table.name, ToSql(condition)));
  }
  return filters;
}

TEST(ScanPushdown, NamesTheColumnsOfAPlainQuery) {
  EXPECT_EQ(Must(ParseScanPushdown("SELECT sum(A), x.b FROM j.t x JOIN j.u USING (K) GROUP BY 2"))
                .columns,
            (Names{"a", "b", "k", "x"}));
  EXPECT_EQ(Must(ParseScanPushdown("SELECT count(*) FROM j.t")).columns, Names());
}

TEST(ScanPushdown, AllColumnsWhereTheyGoUnnamed) {
  for (const char* query :
       {"FROM j.t", "SELECT #1 FROM j.t", "SELECT t FROM j.t", "SELECT x FROM j.t x",
        "SELECT COLUMNS('a.*') FROM j.t", "SELECT a FROM j.t NATURAL JOIN j.u",
        "SELECT p FROM j.t x(p)", "SUMMARIZE j.t", "SELECT a FROM (UNPIVOT j.t ON b)"}) {
    EXPECT_EQ(Must(ParseScanPushdown(query)).columns, std::nullopt) << query;
  }
}

TEST(ScanPushdown, TakesTheSimpleTestsOfATableThatStandsOnce) {
  EXPECT_EQ(FiltersOf("FROM J.T WHERE a = 'x' AND length(b) > 2 AND c IS NULL"),
            (Names{R"(j.t: "a" = 'x')", R"(j.t: "c" IS NULL)"}));
  for (const char* query :
       {"FROM j.t WHERE a = 1 OR length(b) > 2",
        "FROM j.t WHERE a = 1 AND b IN (SELECT b FROM J.t)", "FROM j.t x(a) WHERE a = 1",
        "FROM j.t LEFT JOIN j.u USING (k) WHERE a IS NULL", "FROM (FROM j.t LIMIT 3) WHERE a = 1",
        "FROM j.t WHERE a = 1 USING SAMPLE 5"}) {
    EXPECT_EQ(FiltersOf(query), Names()) << query;
  }
}

TEST(ScanPushdown, NoRowsToDescribe) {
  EXPECT_FALSE(Must(ParseScanPushdown("SHOW TABLES")).rows);
  EXPECT_FALSE(Must(ParseScanPushdown("DESCRIBE j.t")).rows);
  EXPECT_TRUE(Must(ParseScanPushdown("SUMMARIZE j.t")).rows);
  EXPECT_TRUE(Must(ParseScanPushdown("SELECT (SELECT max(a) FROM j.t) FROM (DESCRIBE j.t)")).rows);
}

TEST(Confine, LeavesOnlyTheGivenFolders) {
  const ScratchFolder scratch;
  for (const char* folder : {"/table", "/table2"}) {
    std::filesystem::create_directories(scratch.path + folder);
    std::ofstream(scratch.path + folder + "/rows.csv") << "n\n7\n";
  }
  const auto database = Must(Database::Open({}));
  Must(Confine(*database, {scratch.path + "/table"}, {}));
  EXPECT_EQ(Must(database->Integer("FROM " + Quote(scratch.path + "/table/rows.csv"), {})), 7);
  for (const char* file : {"/table2/rows.csv", "/table/../table2/rows.csv"}) {
    EXPECT_TRUE(Fails(database->Integer("FROM " + Quote(scratch.path + file), {}),
                      ErrorKind::kUsage, "Permission"));
  }
  Must(RequireOnlyTables(Must(ParseQueryInputs("FROM j.t, range(3)"))));
  EXPECT_TRUE(Fails(RequireOnlyTables(Must(ParseQueryInputs("SELECT (FROM Read_Text('x'))"))),
                    ErrorKind::kUsage, "read_text"));
}

}  // namespace
}  // namespace spile::sql
