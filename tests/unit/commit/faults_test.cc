#include <atomic>

#include "commit/loads.h"

namespace spile {
namespace {

using namespace write_modes;
using testing::IsEmpty;

const Names kBefore{"1|a", "2|a", "3|a"};
const Names kAfter{"1|b", "3|a", "4|b"};

Load Prepare(LoadedLake& lake, const WriteMode* method) {
  lake.Do(lake.Make(kReplace, {kBefore}));
  const std::vector<Names> changes{{"1|b|false", "2|~|true", "3|a|false"}, {"4|b"}};
  Load load = lake.Make(method, method == kMerge ? changes : std::vector<Names>{kAfter});
  load.position = "after";
  return load;
}

Result<Applied> TryWith(LoadedLake& lake, const Load& load, const FaultyStorage::Fault& fault) {
  const auto healthy = std::exchange(
      lake.destination,
      delta::MakeDestination(std::make_shared<FaultyStorage>(lake.scratch.storage(), fault)));
  auto applied = lake.Try(load);
  lake.destination = healthy;
  return applied;
}

TEST(Faults, AtAnyStepLeaveAWholeTableAndARerunFinishes) {
  for (const auto* const method : {kReplace, kMerge}) {
    for (int step = 0;; ++step) {
      SCOPED_TRACE(step);
      LoadedLake lake;
      const Load load = Prepare(lake, method);
      const Names parts = lake.Strays();
      std::atomic<int> steps = 0;
      const auto applied = TryWith(lake, load, [&](std::string_view) -> Status {
        if (steps++ == step) return Fail(ErrorKind::kStorage, "injected");
        return {};
      });
      if (!applied) {
        EXPECT_TRUE(Fails(applied, ErrorKind::kStorage, "injected"));
        EXPECT_EQ(lake.Rows(), kBefore);
        EXPECT_EQ(lake.Open()->position(), std::nullopt);
        EXPECT_EQ(lake.Strays(), parts);
        lake.Do(load);
      }
      EXPECT_EQ(lake.Rows(), kAfter);
      EXPECT_EQ(lake.Open()->position(), "after");
      EXPECT_EQ(lake.Saved(), method == kMerge ? Names{"2|a"} : Names());
      if (steps <= step) break;
    }
  }
}

TEST(Faults, ALostReplyIsSettledByReadingTheCommitBack) {
  LoadedLake lake;
  const auto applied = TryWith(lake, Prepare(lake, kMerge), [](std::string_view what) -> Status {
    if (what == "PutIfAbsent") return Fail(ErrorKind::kOutcomeUnknown, "no reply");
    return {};
  });
  EXPECT_EQ(Must(applied).version, 1);
  EXPECT_EQ(lake.Rows(), kAfter);
  EXPECT_THAT(lake.Strays(), IsEmpty());
}

TEST(Faults, AnOutcomeThatStaysUnknownRemovesNothing) {
  LoadedLake lake;
  Load load = Prepare(lake, kMerge);
  load.deletes = Deletes::kRemove;
  bool cut_off = false;
  const auto applied = TryWith(lake, load, [&](std::string_view what) -> Status {
    EXPECT_NE(what, cut_off ? "Remove" : "");
    cut_off = cut_off || what == "PutIfAbsent";
    if (cut_off) return Fail(ErrorKind::kOutcomeUnknown, "no reply");
    return {};
  });
  EXPECT_TRUE(Fails(applied, ErrorKind::kOutcomeUnknown, "may or may not"));
  EXPECT_EQ(lake.Rows(), kAfter);
}

}  // namespace
}  // namespace spile
