#include "spile/app/run/history.h"

#include <thread>

#include <gtest/gtest.h>

#include "core/outcomes.h"
#include "spile/app/json.h"
#include "spile/core/secret.h"
#include "storage/scratch.h"

namespace spile::app {
namespace {

class HistoryTest : public testing::Test {
 protected:
  void Record(const Result<SyncReport>& outcome) {
    Must(HistoryEntry(folder.path(), {"j", "t"}).Finish(outcome));
  }

  std::vector<PastRun> Runs() {
    std::vector<PastRun> runs;
    const auto collect = [&](PastRun run) {
      runs.push_back(std::move(run));
      return true;
    };
    Must(
        ReadHistory(folder.path(), [](std::string_view table) { return table == "j.t"; }, collect));
    return runs;
  }

  Scratch folder;
};

TEST_F(HistoryTest, KeepsOutcomesLatestFirstAndWithoutSecrets) {
  EXPECT_TRUE(Runs().empty());
  const Secret password("hunter2");
  Record(SyncReport{.how = "full", .read = INT64_MAX});
  Record(Fail(ErrorKind::kData, "\"hunter2\"\nis \xFF"));
  const auto runs = Runs();
  ASSERT_EQ(runs.size(), 2U);
  EXPECT_EQ(runs[0].status, kFailed);
  EXPECT_EQ(runs[0].error, "\"***\"\nis \uFFFD");
  EXPECT_EQ(runs[1].report.read, INT64_MAX);
  EXPECT_EQ(runs[1].error, std::nullopt);
}

TEST_F(HistoryTest, KeepsARemedyAndIgnoresAnUnknownOne) {
  Must(LocalStorage(folder.path())
           ->Put("history.jsonl",
                 R"({"format": 1, "table": "j.t", "id": 1, "status": "failed", "remedy": "new"})"));
  Record(Fail(ErrorKind::kData, Remedy::kReload, "reload it"));
  EXPECT_EQ(Runs().at(0).remedy, Remedy::kReload);
  EXPECT_EQ(Runs().at(1).remedy, Remedy::kNone);
}

TEST_F(HistoryTest, ARunThatVanishesWasKilled) {
  {
    const HistoryEntry entry(folder.path(), {"j", "t"});
    EXPECT_EQ(Runs().at(0).status, kRunning);
  }
  EXPECT_EQ(Runs().at(0).status, kKilled);
}

TEST_F(HistoryTest, SkipsTornLinesAndLaterFormats) {
  Must(LocalStorage(folder.path())
           ->Put("history.jsonl", R"({"format": 2, "table": "j.t", "id": 1, "status": "ok"})"
                                  "\n"
                                  R"({"format": 1, "table": "j.t", "id": 2, "sta)"));
  const HistoryEntry entry(folder.path(), {"j", "t"});
  ASSERT_EQ(Runs().size(), 1U);
  EXPECT_EQ(Runs()[0].status, kRunning);
}

TEST_F(HistoryTest, ConcurrentRunsLoseNothing) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int run = 0; run < 100; ++run) Record(SyncReport{.read = 1});
    });
  }
  threads.clear();
  int64_t read = 0;
  for (const PastRun& run : Runs()) read += run.report.read;
  EXPECT_EQ(read, 400);
}

TEST_F(HistoryTest, TrimmingKeepsRecentRunsLiveOnesAndEachTablesLast) {
  Record(SyncReport{.read = 1});
  Record(SyncReport{.read = 2});
  Record(Fail(ErrorKind::kData, "first"));
  Record(Fail(ErrorKind::kData, "second"));
  HistoryEntry live(folder.path(), {"j", "t"});
  for (int run = 0; run < 200; ++run) {
    Must(HistoryEntry(folder.path(), {"j", "busy"}).Finish(SyncReport{.read = run}));
  }
  Must(TrimHistory(folder.path(), 10'000));
  EXPECT_LT(Must(LocalStorage(folder.path())->Stat("history.jsonl")).bytes, 6'000);
  const auto runs = Runs();
  ASSERT_EQ(runs.size(), 3U);
  EXPECT_EQ(runs[0].status, kRunning);
  EXPECT_EQ(runs[1].error, "second");
  EXPECT_EQ(runs[2].report.read, 2);
  Must(live.Finish(SyncReport{.read = 3}));
  EXPECT_EQ(Runs().at(0).report.read, 3);
}

TEST_F(HistoryTest, TrimmingKeepsErasuresAndTakesNoEventForARun) {
  HistoryEntry(folder.path(), {"j", "t"}, false, false, kEraseAction).FinishEvent(1, "by K", {});
  Record(SyncReport{.read = 1});
  HistoryEntry(folder.path(), {"j", "t"}, false, false, "verify").FinishEvent(2, "", {});
  EXPECT_EQ(Runs().size(), 1U);
  Must(TrimHistory(folder.path(), 10));
  Names actions;
  const auto collect = [&](const PastRun& run) {
    actions.push_back(run.action);
    return true;
  };
  Must(ReadHistory(folder.path(), [](std::string_view) { return true; }, collect, Lines::kAll));
  EXPECT_EQ(actions, Names({kRunAction, kEraseAction}));
}

TEST_F(HistoryTest, ATailSeesEachRunOnceAndStartsOverAfterTrimming) {
  HistoryTail tail(folder.path());
  std::vector<int64_t> seen;
  const auto read = [&] {
    tail.Read([&] { seen.clear(); }, [&](const PastRun& run) { seen.push_back(run.report.read); });
    return seen;
  };
  Record(SyncReport{.read = 1});
  EXPECT_EQ(read(), std::vector<int64_t>({1}));
  Record(SyncReport{.read = 2});
  EXPECT_EQ(read(), std::vector<int64_t>({1, 2}));
  Must(TrimHistory(folder.path(), 10));
  EXPECT_EQ(read(), std::vector<int64_t>({2}));
}

TEST(Json, HoldsNoControlCharacter) {
  const Json json = {
      {"a\n", Names{"\x1b\x7f\u009bä\\", ",\n\xFF"}}, {"b", Json()}, {"c", INT64_MIN}};
  EXPECT_EQ(Dump(json),
            R"({"a\n": ["\u001b\u007f\u009bä\\", ",\n�"], "b": null, "c": -9223372036854775808})");
}

}  // namespace
}  // namespace spile::app
