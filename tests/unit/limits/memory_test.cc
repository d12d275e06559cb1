#include "spile/limits/memory.h"

#include <atomic>
#include <optional>

#include <gtest/gtest.h>

#include "core/outcomes.h"
#include "core/scratch_folder.h"
#include "spile/core/parallel.h"

namespace spile {
namespace {

struct Reservations : testing::Test {
  Reservations() { SetProcessBudget({.bytes = 100}); }
  ~Reservations() override { SetProcessBudget({}); }

  /// Nothing if it would have to wait.
  std::optional<FileLock> Try(int64_t bytes) const {
    std::stop_source stop;
    stop.request_stop();
    auto held = ReserveMemory(state.path, bytes, {stop.get_token()});
    if (held) return *std::move(held);
    EXPECT_EQ(held.error().kind, ErrorKind::kInterrupted);
    return std::nullopt;
  }

  ScratchFolder state;
};

TEST_F(Reservations, FillTheBudgetAndNoMore) {
  auto first = Try(60);
  const auto second = Try(40);
  EXPECT_TRUE(first && second);
  EXPECT_FALSE(Try(1));
  first.reset();
  EXPECT_FALSE(Try(61));
  EXPECT_TRUE(Try(60));
}

TEST_F(Reservations, WorkThatIsLargerThanTheBudgetRunsAlone) {
  const auto all = Try(1000);
  EXPECT_TRUE(all);
  EXPECT_FALSE(Try(1));
}

TEST_F(Reservations, ManyTakeTurns) {
  std::atomic<int64_t> used = 0;
  Must(ForEachParallel(40, 8, {}, [&](size_t index, const Context& context) -> Status {
    const auto bytes = static_cast<int64_t>(index % 4 + 1) * 25;
    SPILE_ASSIGN(const FileLock held, ReserveMemory(state.path, bytes, context));
    EXPECT_LE(used += bytes, 100);
    SPILE_TRY(context.Sleep(kMillisecond));
    used -= bytes;
    return {};
  }));
}

}  // namespace
}  // namespace spile
