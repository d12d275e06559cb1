#include "spile/sql/parse.h"

#include <gtest/gtest.h>

#include "core/outcomes.h"

namespace spile::sql {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

TEST(ParseCondition, ReadsEveryForm) {
  for (const auto& [text, expected] :
       Cases{{"Plant = 'it''s'", R"("Plant" = 'it''s')"},
             {"5 < a", R"("a" > 5)"},
             {"\"/BIC/X\" != -1.50 -- why", R"("/BIC/X" <> -1.50)"},
             {"a >= -12345678901234567890.123", R"("a" >= -12345678901234567890.123)"},
             {"a <= 99999999999999999999999999999999999999",
              R"("a" <= 99999999999999999999999999999999999999)"},
             {"a = 9223372036854775808", R"("a" = 9223372036854775808)"},
             {"a IN (1, 2) AND b NOT IN ('x', 'y')",
              R"(("a" = 1 OR "a" = 2) AND "b" <> 'x' AND "b" <> 'y')"},
             {"a NOT BETWEEN 1 AND 2", R"("a" < 1 OR "a" > 2)"},
             {"NOT (a IS NULL OR b IS NOT NULL)", R"("a" IS NOT NULL AND "b" IS NULL)"},
             {"a AND NOT b AND c = false", R"("a" = true AND "b" <> true AND "c" = false)"},
             {R"(a LIKE 'x\_%')", R"("a" LIKE 'x\\_%' ESCAPE '\')"},
             {"a NOT LIKE '!%!!_' ESCAPE '!'", R"("a" NOT LIKE '\%!_' ESCAPE '\')"},
             {"STARTS_WITH(a, '5%')", R"("a" LIKE '5\%%' ESCAPE '\')"},
             {"ends_with(a, 'x')", R"("a" LIKE '%x' ESCAPE '\')"},
             {"NOT contains(a, '_')", R"("a" NOT LIKE '%\_%' ESCAPE '\')"},
             {"a = DATE '2024-02-29'", R"("a" = '2024-02-29')"},
             {"a < TIMESTAMP '2024-02-29 10:00:00'", R"("a" < '2024-02-29 10:00:00')"},
             {"a < '2024-02-29T10:00:00Z'::timestamptz", R"("a" < '2024-02-29T10:00:00Z')"},
             {"a = TIME '10:00:00'", R"("a" = '10:00:00')"},
             {"a = CAST('1.5' AS DECIMAL(5,2))", R"("a" = 1.50)"},
             {"a = '1.5'::decimal", R"("a" = 1.500)"},
             {"a = 7::text OR a = '7'::bigint", R"("a" = '7' OR "a" = 7)"},
             {"a = 'AB'::uuid", R"("a" = 'ab')"}}) {
    const auto condition = ParseCondition(text);
    EXPECT_EQ(condition ? ToSql(*condition) : condition.error().message, expected) << text;
  }
}

TEST(ParseCondition, RefusesTheRestByName) {
  for (const auto& [text, words] : Cases{{" ", "empty"},
                                         {"a = ", "syntax error"},
                                         {"a = 1e3", "single quotes"},
                                         {"a = 1e999", "too large"},
                                         {"a = 0." + std::string(40, '1'), "single quotes"},
                                         {"a = " + std::string(39, '1'), "single quotes"},
                                         {"a = NULL", "IS [NOT] NULL"},
                                         {"a NOT IN (1, NULL)", "IS [NOT] NULL"},
                                         {"a = \"b\"", "single quotes"},
                                         {"1 = 1", "column"},
                                         {"t.a = 1", "t.a"},
                                         {"upper(a) = 'X'", "upper"},
                                         {"a = 1 + 1", "operator +"},
                                         {"a ILIKE 'x'", "ILIKE"},
                                         {"a LIKE 'x!' ESCAPE '!'", "escape character"},
                                         {"starts_with(a, 0010)", "leading zeros"},
                                         {"contains(a)", "a column and a text"},
                                         {"a IS TRUE", "IS TRUE"},
                                         {"a IN (SELECT 1)", "subquery"},
                                         {"a = ?", "parameter"},
                                         {"a = DATE '2023-02-29'", "2023-02-29"},
                                         {"a = 1.239::decimal(5,2)", "exactly"},
                                         {"a = 1 LIMIT 1", "LIMIT"},
                                         {"a = 1 ORDER BY a", "ORDER BY"},
                                         {"a = 1 GROUP BY ALL", "GROUP BY"},
                                         {"a = 1 USING SAMPLE 5", "SAMPLE"},
                                         {"a = 1 UNION SELECT 1", "UNION"},
                                         {"a = 1; SELECT 1", "one condition"},
                                         {"a = 1; DROP TABLE t", "one condition"},
                                         {"a = 1) OR (b = 1", "syntax error"},
                                         {std::string("a = 1\0 OR b", 11), "NUL"},
                                         {"a = '\xFF'", "nicode"},
                                         {std::string(kMaxSqlBytes + 1, 'a'), "at most"}}) {
    EXPECT_TRUE(Fails(ParseCondition(text), ErrorKind::kUsage, words)) << Abbreviate(text);
  }
}

TEST(ParseCondition, LimitsDepthButNotBreadth) {
  const auto nested = [](int depth) {
    std::string text;
    for (int i = 0; i < depth; ++i) text += i % 2 == 0 ? "a = 1 AND (" : "a = 1 OR (";
    return text + "b" + std::string(depth, ')');
  };
  EXPECT_TRUE(ParseCondition(nested(kMaxConditionDepth)));
  EXPECT_TRUE(Fails(ParseCondition(nested(kMaxConditionDepth + 1)), ErrorKind::kUsage, "nest"));
  EXPECT_TRUE(Fails(ParseCondition(nested(20'000)), ErrorKind::kUsage, ""));
  EXPECT_EQ(Must(ParseCondition(Join(Names(2000, "a = 1"), " OR "))).operands.size(), 2000);
}

TEST(ParseSelect, ReadsEveryClause) {
  const Select select = Must(ParseSelect(
      R"(select a, "B c" from "any/name;v=2".Set where a = 1 order by a desc, b limit 0;)"));
  EXPECT_EQ(select.object, "any/name;v=2.Set");
  EXPECT_EQ(select.columns, (Names{"a", "B c"}));
  EXPECT_FALSE(select.count);
  EXPECT_EQ(ToSql(select.where), R"("a" = 1)");
  EXPECT_EQ(select.order, (decltype(select.order){{"a", true}, {"b", false}}));
  EXPECT_EQ(select.limit, 0);

  EXPECT_TRUE(Must(ParseSelect("SELECT COUNT(*) FROM S")).count);
  const Select all = Must(ParseSelect("SELECT * FROM S"));
  EXPECT_TRUE(all.columns.empty() && !all.count && all.where.MatchesAll() && !all.limit);
}

TEST(ParseSelect, IgnoresNothing) {
  for (const auto& [text, words] : Cases{{"", "one SELECT"},
                                         {"DELETE FROM s", "one SELECT"},
                                         {"SELECT 1", "FROM"},
                                         {"SELECT DISTINCT a FROM s", "DISTINCT"},
                                         {"SELECT a AS b FROM s", "alias"},
                                         {"SELECT a FROM s x", "alias"},
                                         {"SELECT * EXCLUDE (a) FROM s", "use of *"},
                                         {"SELECT COLUMNS('a') FROM s", "use of *"},
                                         {"SELECT a, count(*) FROM s", "beside"},
                                         {"SELECT count(a) FROM s", "count"},
                                         {"SELECT count(*) FILTER (a) FROM s", "count"},
                                         {"SELECT count(*) OVER () FROM s", "count"},
                                         {"FROM s, t", "join"},
                                         {"FROM (FROM s)", "subquery"},
                                         {"FROM f(1)", "table function"},
                                         {"FROM s AT (VERSION => 1)", "AT"},
                                         {"FROM s TABLESAMPLE 10%", "SAMPLE"},
                                         {"WITH s AS (SELECT 1) FROM s", "WITH"},
                                         {"SELECT a FROM s GROUP BY a", "GROUP BY"},
                                         {"FROM s HAVING a", "HAVING"},
                                         {"FROM s QUALIFY a", "QUALIFY"},
                                         {"FROM s EXCEPT FROM t", "EXCEPT"},
                                         {"FROM s ORDER BY 1", "ORDER BY"},
                                         {"FROM s ORDER BY a NULLS LAST", "NULLS"},
                                         {"FROM s LIMIT 1 OFFSET 1", "OFFSET"},
                                         {"FROM s LIMIT 10%", "PERCENT"},
                                         {"FROM s LIMIT 1.5", "whole number"},
                                         {"FROM s LIMIT -1", "whole number"}}) {
    EXPECT_TRUE(Fails(ParseSelect(text), ErrorKind::kUsage, words)) << text;
  }
}

TEST(ParseQueryInputs, FindsTablesAtAnyDepth) {
  const QueryInputs inputs = Must(ParseQueryInputs(
      "WITH own AS (FROM a.X) SELECT (SELECT max(v) FROM b.y) FROM OWN, a.X, bare, RANGE(3)"));
  EXPECT_EQ(inputs.tables, (std::vector<TableReference>{{"", "bare"}, {"a", "X"}, {"b", "y"}}));
  EXPECT_EQ(inputs.table_functions, Names{"range"});
  EXPECT_EQ(Must(ParseQueryInputs("DESCRIBE a.X")).tables.size(), 1);
}

TEST(ParseQueryInputs, TakesAWithNameForATableOutsideItsScope) {
  for (const char* text :
       {"FROM v, (WITH v AS (SELECT 1) SELECT 1)", "(WITH v AS (SELECT 1) FROM v) UNION FROM v",
        "WITH a AS (FROM v), v AS (SELECT 1) FROM a", "WITH v AS (FROM v) FROM v",
        "WITH RECURSIVE v AS (FROM v) FROM v",
        "WITH RECURSIVE v AS (FROM v UNION SELECT 1) FROM v"}) {
    EXPECT_EQ(Must(ParseQueryInputs(text)).tables, (std::vector<TableReference>{{"", "v"}}))
        << text;
  }
  for (const char* text : {"WITH v AS (SELECT 1), a AS (FROM v) SELECT (FROM a) UNION FROM v",
                           "WITH RECURSIVE v AS (SELECT 1 UNION FROM v) FROM v",
                           R"(WITH "v.csv" AS (SELECT 1) FROM "v.csv")"}) {
    EXPECT_TRUE(Must(ParseQueryInputs(text)).tables.empty()) << text;
  }
}

TEST(ParseQueryInputs, TakesOneSelectOnly) {
  for (const char* text : {"SELECT 1; SELECT 2", "COPY t TO 'f'", "SET threads = 1", "-- none"}) {
    EXPECT_TRUE(Fails(ParseQueryInputs(text), ErrorKind::kUsage, "one SELECT")) << text;
  }
}

}  // namespace
}  // namespace spile::sql
