#include "spile/cluster/shared_lock.h"

#include <atomic>

#include <gtest/gtest.h>

#include "core/outcomes.h"
#include "core/scratch_folder.h"
#include "spile/core/parallel.h"

namespace spile::cluster {
namespace {

class SharedLockTest : public testing::Test {
 protected:
  ScratchFolder folder;
  std::shared_ptr<Storage> storage = LocalStorage(folder.path);
  SharedLock lock{*storage, "lock", [] { return Status(); }};
};

TEST_F(SharedLockTest, HoldersTakeTurns) {
  std::atomic<int> holders = 0;
  const auto work = [&](const Context& context) {
    EXPECT_EQ(++holders, 1);
    Status slept = context.Sleep(20 * kMillisecond);
    --holders;
    return slept;
  };
  Must(ForEachParallel(4, 4, {},
                       [&](size_t, const Context& context) { return lock.Hold(context, work); }));
}

TEST_F(SharedLockTest, ASilentHolderIsReplaced) {
  Must(storage->Put("lock.0", "7"));
  const Micros start = Ticks();
  lock.timeout = kSecond / 10;
  Must(lock.Hold({}, [](const Context&) { return Status(); }));
  EXPECT_GT(Ticks() - start, kSecond / 10);
}

TEST_F(SharedLockTest, AReplacedHolderIsInterrupted) {
  const auto work = [&](const Context& context) {
    Must(storage->Put("lock.1", "0"));
    return context.Sleep(kMinute);
  };
  lock.timeout = kSecond / 10;
  EXPECT_TRUE(Fails(lock.Hold({}, work), ErrorKind::kTryLater, "another attempt has taken over"));
}

}  // namespace
}  // namespace spile::cluster
