#include "spile/sql/row_hash.h"

#include <gtest/gtest.h>

#include "core/outcomes.h"

namespace spile::sql {
namespace {

class RowHashTest : public testing::Test {
 protected:
  /// How many different hashes the rows of a query have.
  int64_t Hashes(const std::string& query, const Names& columns = {"a"}) {
    const std::string hash = RowHash(Must(FieldsOf(columns, "(" + query + ")", *database, {})));
    return Must(database->Integer(Format("SELECT count(DISTINCT {}) FROM ({})", hash, query), {}));
  }

  std::unique_ptr<Database> database = Must(Database::Open({}));
};

TEST_F(RowHashTest, TellsTheValuesOfEveryTypeApartAndFromNull) {
  const std::string nines(36, '9');
  const std::vector<std::pair<std::string, Names>> types = {
      {"boolean", {"true", "false"}},
      {"tinyint", {"0", "-1", "127", "-128"}},
      {"smallint", {"0", "-1", "256", "-32768"}},
      {"integer", {"0", "-1", "65536", "-2147483648"}},
      {"bigint", {"0", "-1", "4294967296", "9223372036854775807"}},
      {"ubigint", {"0", "18446744073709551615"}},
      {"float", {"0", "-0.0", "nan", "inf", "-inf", "1e-45"}},
      {"double", {"0", "-0.0", "nan", "inf", "-inf", "0.1", "0.10000000000000002"}},
      {"decimal(4,2)", {"0", "-0.01", "2.56"}},
      {"decimal(9,2)", {"0", "-0.01", "655.36"}},
      {"decimal(18,2)", {"0", "-0.01", "42949672.96"}},
      {"decimal(38,2)", {"0", "-0.01", "184467440737095516.16", nines + ".99", "-" + nines}},
      {"date", {"1970-01-01", "0001-01-01", "9999-12-31"}},
      {"timestamp", {"1970-01-01", "1970-01-01 00:00:00.000001"}},
      {"timestamptz", {"1970-01-01", "1970-01-01 00:00:00.000001"}},
      {"timestamp_ns", {"1970-01-01", "1970-01-01 00:00:00.000000001"}},
      {"varchar",
       {"", " ", "NULL", "123456789012", "123456789013", "1234567890123", "1234567890124",
        nines + "a" + nines, nines + "b" + nines}},
      {"blob", {"", "\\x00", "\\x00\\x00", "\\xFF"}},
      {"varchar[]", {"[]", "[NULL]", "['NULL']", "[a, b]", "['a, b']"}},
      {"struct(x integer)", {"{x: NULL}", "{x: 0}"}},
  };
  for (const auto& [type, values] : types) {
    const std::string query =
        Format("SELECT v::{} AS a FROM unnest([NULL, {}]) t(v), range(3)", type,
               JoinEach(values, ", ", [](const std::string& value) { return Quote(value); }));
    EXPECT_EQ(Hashes(query), values.size() + 1) << type;
  }
}

TEST_F(RowHashTest, AValueCountsOnlyInItsOwnColumn) {
  EXPECT_EQ(Hashes("FROM range(-100, 100) x(a), range(-100, 100) y(b)", {"a", "b"}), 40'000);
  EXPECT_EQ(Hashes("FROM (VALUES ('ab', ''), ('a', 'b'), ('', 'ab'), ('ab', NULL), (NULL, 'ab'), "
                   "(NULL, NULL)) t(a, b)",
                   {"a", "b"}),
            6);
}

TEST_F(RowHashTest, EqualValuesAgreeHoweverTheyWereMade) {
  EXPECT_EQ(Hashes("SELECT left('ab' || repeat('c', i), 2) AS a FROM range(40) t(i)"), 1);
  EXPECT_EQ(Hashes("SELECT left(repeat('c', 20 + i), 20) AS a FROM range(40) t(i)"), 1);
  EXPECT_EQ(Hashes("SELECT v::DOUBLE AS a FROM unnest(['nan', '-nan']) t(v)"), 1);
  EXPECT_EQ(Hashes("SELECT nullif(i, i) AS a FROM range(5000) t(i)"), 1);
  EXPECT_EQ(Hashes("SELECT NULL AS a FROM range(3)"), 1);
  EXPECT_EQ(Hashes("FROM range(3)", {}), 1);
}

}  // namespace
}  // namespace spile::sql
