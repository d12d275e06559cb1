#include <gtest/gtest.h>

#include "core/outcomes.h"
#include "spile/core/budget.h"
#include "spile/sql/database.h"

namespace spile::sql {
namespace {

constexpr char kThreads[] = "SELECT current_setting('threads')";

struct Sharing : testing::Test {
  Sharing() { SetProcessBudget({1536 * kMegabyte, 4}); }
  ~Sharing() override { SetProcessBudget({}); }
};

TEST_F(Sharing, TheBudgetBoundsEveryDatabase) {
  const auto database = Must(Database::Open({.memory_bytes = 8192 * kMegabyte, .threads = 9}));
  EXPECT_EQ(Must(database->Rows("SELECT current_setting('memory_limit')", {}))[0][0], "1.0 GiB");
  EXPECT_EQ(Must(database->Integer(kThreads, {})), 4);
}

TEST_F(Sharing, AStatementLeavesThreadsToThoseThatRun) {
  const auto first = Must(Database::Open({}));
  const auto second = Must(Database::Open({}));
  const auto meanwhile = [&](const Batch&) -> Status {
    EXPECT_EQ(Must(second->Integer(kThreads, {})), 2);
    return {};
  };
  Must(first->Query("SELECT 1", meanwhile, {}));
  EXPECT_EQ(Must(second->Integer(kThreads, {})), 4);
}

TEST_F(Sharing, UsersOfTheSharedDatabaseHaveTemporaryTablesOfTheirOwn) {
  const auto first = Must(Database::Open({.shared = true}));
  const auto second = Must(Database::Open({.shared = true}));
  Must(first->Execute("CREATE TEMP TABLE mine AS SELECT 1", {}));
  Must(second->Execute("CREATE TEMP TABLE mine AS SELECT 2", {}));
  Must(first->Execute("CREATE OR REPLACE TABLE ours AS FROM mine", {}));
  EXPECT_EQ(Must(second->Integer("FROM ours", {})), 1);
}

}  // namespace
}  // namespace spile::sql
