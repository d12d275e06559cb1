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

std::optional<ScanPushdown::Share> ShareOf(std::string_view query,
                                           std::optional<int64_t> max_rows = std::nullopt) {
  const auto shares = Must(ParseScanPushdown(query, max_rows)).shares;
  const auto found = shares.find({"j", "t"});
  return found == shares.end() ? std::nullopt : std::optional(found->second);
}

TEST(ScanPushdown, NeedsOnlyTheFirstRowsUnderALimit) {
  using Share = ScanPushdown::Share;
  EXPECT_EQ(ShareOf("SELECT a + 1, upper(b) FROM j.t WHERE c = 1 LIMIT 10 OFFSET 5"), Share{15});
  EXPECT_EQ(ShareOf("FROM j.t ORDER BY a DESC, b LIMIT 3"),
            (Share{3, {{"a", true}, {"b", false}}}));
  EXPECT_EQ(ShareOf("FROM j.t", 7), Share{7});
  EXPECT_EQ(ShareOf("FROM j.t LIMIT 100 OFFSET 2", 7), Share{9});
  EXPECT_EQ(ShareOf("SELECT sum(a) FROM (FROM j.t LIMIT 100)", 7), Share{100});
}

TEST(ScanPushdown, NeedsOnlyACountWhereNoColumnIsRead) {
  EXPECT_EQ(ShareOf("SELECT count(*) FROM j.t WHERE a = 1 LIMIT 1", 7), ScanPushdown::Share());
  EXPECT_EQ(ShareOf("SELECT count(1) FROM j.t UNION ALL FROM j.u"), ScanPushdown::Share());
}

TEST(ScanPushdown, NeedsAllRowsOtherwise) {
  for (const char* query : {"SELECT max(a) FROM j.t LIMIT 1",
                            "SELECT DISTINCT a FROM j.t LIMIT 1",
                            "SELECT a FROM j.t GROUP BY ALL LIMIT 1",
                            "SELECT a FROM j.t GROUP BY a LIMIT 1",
                            "SELECT unnest(a) FROM j.t LIMIT 1",
                            "SELECT lag(a) OVER () FROM j.t LIMIT 1",
                            "FROM j.t QUALIFY row_number() OVER () > 5 LIMIT 1",
                            "FROM j.t LIMIT 10%",
                            "FROM j.t LIMIT (SELECT 3)",
                            "FROM j.t ORDER BY -a LIMIT 1",
                            "FROM j.t ORDER BY ALL LIMIT 1",
                            "SELECT b AS a FROM j.t ORDER BY a LIMIT 1",
                            "SELECT s.a FROM j.t ORDER BY a LIMIT 1",
                            "SELECT * RENAME (b AS a) FROM j.t ORDER BY a LIMIT 1",
                            "FROM j.t, j.u LIMIT 1",
                            "FROM j.t WHERE length(a) = 1 LIMIT 1",
                            "FROM j.t USING SAMPLE 5 LIMIT 1",
                            "(FROM j.t LIMIT 1) UNION ALL FROM j.t",
                            "FROM (FROM j.t) WHERE a = 1",
                            "SELECT count(*) FILTER (a = 1) FROM j.t",
                            "SELECT count(*) FROM j.t GROUP BY a",
                            "SELECT count(t) FROM j.t",
                            "SELECT count(a.lower()) FROM j.t",
                            "SUMMARIZE j.t"}) {
    EXPECT_EQ(ShareOf(query, 7), std::nullopt) << query;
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
