#include "spile/cluster/shared_stage.h"

#include <gtest/gtest.h>

#include "core/outcomes.h"
#include "core/scratch_folder.h"
#include "spile/table/position.h"

namespace spile::cluster {
namespace {

constexpr LoadId kLoad = 1'700'000'000'123'456;

class SharedStageTest : public testing::Test {
 protected:
  SharedStageTest() { Plan(kLoad); }

  void Plan(LoadId load) {
    Must(shared.stage().SavePlan(ReadPlan{.outcome = Position{.read_at = load}.ToJson()}.ToJson()));
  }

  /// An attempt that has staged one more part, whose content is `rows`.
  SharedStage::Attempt Read(const std::string& rows, SliceProgress progress) {
    auto attempt = Must(shared.Begin(kLoad, "a", Must(shared.stage().Slices())));
    const std::string path = rows + ".parquet";
    Must(staging->Put(path, rows));
    attempt.manifest.parts.push_back({path, 1, std::ssize(rows)});
    attempt.manifest.progress = std::move(progress);
    Must(shared.stage().Save(attempt.name, attempt.manifest));
    return attempt;
  }

  ScratchFolder folder;
  std::shared_ptr<Storage> staging = LocalStorage(folder.path);
  SharedStage shared{staging};
};

TEST_F(SharedStageTest, TheFirstAttemptToFinishWins) {
  const auto slow = Read("slow", {.done = true});
  const auto quick = Read("quick", {.done = true});
  EXPECT_FALSE(Must(shared.Winner(kLoad, "a")).progress.done);
  Must(shared.Finish(kLoad, "a", quick));
  Must(shared.Finish(kLoad, "a", slow));
  EXPECT_EQ(Must(shared.Winner(kLoad, "a")).parts.back().path, "quick.parquet");
  EXPECT_FALSE(Must(shared.Winner(kLoad + 1, "a")).progress.done);
}

TEST_F(SharedStageTest, AnAttemptGoesOnFromCopiesOfAnEarlierOne) {
  Read("first", {.checkpoint = "page 2"});
  const auto next = Must(shared.Begin(kLoad, "a", Must(shared.stage().Slices())));
  Must(staging->Remove("first.parquet"));
  EXPECT_EQ(next.manifest.progress.checkpoint, "page 2");
  EXPECT_EQ(Must(staging->Read(next.manifest.parts.at(0).path)), "first");
}

TEST_F(SharedStageTest, AnAttemptStartsOverIfEarlierPartsHaveGone) {
  Read("first", {.checkpoint = "page 2"});
  Must(staging->Remove("first.parquet"));
  const auto next = Must(shared.Begin(kLoad, "a", Must(shared.stage().Slices())));
  EXPECT_EQ(next.manifest.progress.checkpoint, "");
  EXPECT_EQ(next.manifest.Rows(), 0);
}

TEST_F(SharedStageTest, OneOwnerHasTheClaim) {
  Must(shared.Claim(kLoad, "one"));
  Must(shared.Claim(kLoad, "one"));
  EXPECT_TRUE(Fails(shared.Claim(kLoad, "two"), ErrorKind::kConflict, "another project folder"));
  Must(shared.stage().Forget());
  EXPECT_TRUE(Fails(shared.Claim(kLoad, "two"), ErrorKind::kConflict, "committed or replaced"));
}

TEST_F(SharedStageTest, AbandoningSparesThePartsOfAClaimedLoad) {
  Read("unclaimed", {.done = true});
  Must(shared.Abandon());
  EXPECT_TRUE(Must(staging->List("")).empty());

  Plan(kLoad);
  Read("claimed", {.done = true});
  Must(shared.Claim(kLoad, "a committer"));
  Must(shared.Abandon());
  EXPECT_EQ(Must(staging->Read("claimed.parquet")), "claimed");
  EXPECT_FALSE(shared.Plan(kLoad));
}

TEST_F(SharedStageTest, AbandoningSparesThePartsThatAStragglerNames) {
  Plan(kLoad + 1);
  Read("committed", {.done = true});
  Must(shared.Abandon());
  EXPECT_EQ(Must(staging->Read("committed.parquet")), "committed");
}

}  // namespace
}  // namespace spile::cluster
