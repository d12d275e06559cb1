#include "spile/sql/database.h"

#include <filesystem>
#include <thread>

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <gtest/gtest.h>

#include "core/outcomes.h"
#include "spile/core/column_builder.h"

namespace spile::sql {
namespace {

class DatabaseTest : public testing::Test {
 protected:
  std::vector<Batch> Batches(std::string_view statement) {
    std::vector<Batch> batches;
    const auto keep = [&](const Batch& batch) {
      batches.push_back(batch);
      return Status();
    };
    Must(database->Query(statement, keep, {}));
    return batches;
  }

  std::unique_ptr<Database> database = Must(Database::Open({}));
};

TEST_F(DatabaseTest, AnEmptyResultShowsItsSchemaInUtc) {
  const auto batches = Batches("SELECT now() AS t WHERE false");
  ASSERT_EQ(batches.size(), 1);
  EXPECT_EQ(batches[0]->num_rows(), 0);
  EXPECT_TRUE(batches[0]->schema()->field(0)->type()->Equals(TimestampType()));
}

TEST_F(DatabaseTest, EveryTypeSurvivesAppendingUnderAwkwardNames) {
  const std::vector<std::pair<std::string, std::string>> cells = {
      {"string", std::string("it's\0ü", 7)},
      {"boolean", "true"},
      {"tinyint", "-128"},
      {"smallint", "-32768"},
      {"integer", "7"},
      {"bigint", "9007199254740993"},
      {"float", "0.1"},
      {"double", "1e-300"},
      {"date", "0001-01-01"},
      {"timestamp", "9999-12-31T23:59:59.999999Z"},
      {"binary", "00FF"},
      {"decimal(5,2)", "-0.05"},
      {"decimal(38,10)", "9999999999999999999999999999.9999999999"}};
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  Names casts;
  Row values;
  for (const auto& [type, text] : cells) {
    ColumnBuilder builder(Must(ParseType(type)));
    ASSERT_TRUE(builder.AppendText(text));
    builder.AppendNull();
    fields.push_back(arrow::field("/a \"" + type, builder.type()));
    arrays.push_back(Must(builder.Finish()));
    casts.push_back(
        Format("{0}::{1} AS {0}", Identifier(fields.back()->name()), TypeSql(*builder.type())));
    values.emplace_back(text);
  }
  const Batch batch = arrow::RecordBatch::Make(arrow::schema(fields), 2, arrays);
  Must(database->Append("my \"t\"", batch->Slice(0, 0), {}));
  Must(database->Append("my \"t\"", batch, {}));
  Must(database->Append("my \"t\"", batch->Slice(1), {}));

  const std::string from = " FROM temp." + Identifier("my \"t\"");
  const Row nulls(cells.size());
  EXPECT_EQ(Must(database->Rows(from, {})), (std::vector{values, nulls, nulls}));
  EXPECT_TRUE(Batches(from)[0]->schema()->Equals(batch->schema()));
  EXPECT_TRUE(Batches("SELECT " + Join(casts, ", ") + from)[0]->schema()->Equals(batch->schema()));
}

TEST_F(DatabaseTest, ErrorsHaveKindsAndLeaveItUsable) {
  EXPECT_TRUE(Fails(database->Execute("SELEC 1", {}), ErrorKind::kUsage, "syntax error"));
  EXPECT_TRUE(Fails(database->Execute("SELECT nope", {}), ErrorKind::kUsage, "nope"));
  EXPECT_TRUE(Fails(database->Execute("FROM read_parquet('absent.parquet')", {}),
                    ErrorKind::kStorage, "absent.parquet"));
  EXPECT_TRUE(Fails(database->Execute({"SELECT 1\0 x", 11}, {}), ErrorKind::kUsage, "NUL"));
  EXPECT_TRUE(Fails(database->Integer("SELECT NULL", {}), ErrorKind::kUsage, "one integer"));
  EXPECT_EQ(Must(database->Integer("SELECT sum(i) FROM range(4) t(i)", {})), 6);
}

TEST_F(DatabaseTest, AFailureLateInAResultIsNotItsEnd) {
  const auto status = database->Execute(
      "SELECT CASE WHEN i = 2000000 THEN error('late') ELSE i END FROM range(3000000) t(i)", {});
  EXPECT_TRUE(Fails(status, ErrorKind::kUsage, "late"));
}

TEST_F(DatabaseTest, AStopCancelsTheStatement) {
  std::stop_source stop;
  const std::jthread stopper([&] {
    Must(Context().Sleep(50 * kMillisecond));
    stop.request_stop();
  });
  EXPECT_TRUE(
      Fails(database->Execute("SELECT sum(i) FROM range(10000000000000) t(i)", {stop.get_token()}),
            ErrorKind::kInterrupted, ""));
  EXPECT_EQ(Must(database->Integer("SELECT 1", {})), 1);
}

TEST_F(DatabaseTest, SameValuesMatchesNulls) {
  Must(database->Execute("CREATE TABLE t AS FROM (VALUES (1, NULL), (1, 2)) v(a, b)", {}));
  const std::string join = "SELECT count(*) FROM t l JOIN t r ON ";
  EXPECT_EQ(Must(database->Integer(join + SameValues("l", "r", {"a", "b"}), {})), 2);
}

TEST(Spilling, NeedsAFolder) {
  const std::string root = testing::TempDir() + RandomUuid();
  const std::string large = "CREATE TABLE t AS SELECT hash(i) FROM range(6000000) t(i)";
  EXPECT_TRUE(Fails(Must(Database::Open({"", 20'000'000, 1}))->Execute(large, {}),
                    ErrorKind::kStorage, "Memory"));
  {
    const auto database = Must(Database::Open({root + "/a/spill", 20'000'000, 1}));
    Must(database->Execute("SELECT 1", {}));
    EXPECT_TRUE(std::filesystem::is_empty(root + "/a/spill"));
    Must(database->Execute(large, {}));
    EXPECT_FALSE(std::filesystem::is_empty(root + "/a/spill"));
  }
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace spile::sql
