#include <array>
#include <atomic>
#include <mutex>
#include <thread>

#include <gtest/gtest.h>

#include "core/outcomes.h"
#include "core/scratch_folder.h"
#include "spile/core/parallel.h"
#include "spile/limits/connection_limit.h"
#include "spile/limits/logon_guard.h"

namespace spile {
namespace {

/// Lets a wait run until it is reported as long, and then stops it.
struct Impatient : Progress {
  void Step(std::string_view what) override {
    steps.emplace_back(what);
    stop.request_stop();
  }
  Context context() { return {stop.get_token(), this}; }

  std::stop_source stop;
  Names steps;
};

void Nap(int milliseconds) { Must(Context().Sleep(milliseconds * kMillisecond)); }

TEST(FileLock, HasOneHolderUntilItEnds) {
  const ScratchFolder folder;
  const std::string path = folder.path + "/a/b/lock";
  auto first = Must(FileLock::Try(path));
  ASSERT_TRUE(first);
  FileLock moved = *std::move(first);
  first.reset();
  EXPECT_FALSE(Must(FileLock::Try(path)));
  moved = *Must(FileLock::Try(path + "2"));
  EXPECT_TRUE(Must(FileLock::Try(path)));
  EXPECT_FALSE(Must(FileLock::Try(path + "2")));
  EXPECT_TRUE(Fails(FileLock::Try(path + "/below"), ErrorKind::kStorage, "lock/below"));
}

// Another spelling of the folder gets a queue of its own, as another process does.
TEST(ConnectionLimit, IsReachedButNeverPassed) {
  const ScratchFolder folder;
  const std::array limits{ConnectionLimit(folder.path, "erp:443", 3),
                          ConnectionLimit(folder.path + "/.", "erp:443", 3)};
  std::mutex mutex;
  int active = 0;
  int peak = 0;
  const auto count = [&](int change) {
    const std::scoped_lock lock(mutex);
    return peak = std::max(peak, active += change);
  };
  Must(ForEachParallel(40, 10, {}, [&](size_t index, const Context& context) -> Status {
    SPILE_ASSIGN(const auto lease, limits[index % 2].Acquire(context));
    count(1);
    while (count(0) < 3) Nap(1);
    Nap(20);
    count(-1);
    return {};
  }));
  EXPECT_EQ(peak, 3);
}

TEST(ConnectionLimit, ABusyProcessDoesNotStarveAnother) {
  const ScratchFolder folder;
  const ConnectionLimit busy(folder.path, "erp:443", 1);
  std::atomic<int> served = 0;
  const auto hog = [&](const std::stop_token& stop) {
    while (const auto lease = busy.Acquire({stop})) {
      ++served;
      Nap(30);
    }
  };
  const std::array hogs{std::jthread(hog), std::jthread(hog), std::jthread(hog)};
  while (served < 2) Nap(1);
  const int before = served;
  const auto lease = Must(ConnectionLimit(folder.path + "/.", "erp:443", 1).Acquire({}));
  EXPECT_LE(served - before, 5);
}

TEST(ConnectionLimit, AFallingLimitCountsTheLeasesThatAreStillOut) {
  const ScratchFolder folder;
  int allowed = 3;
  const ConnectionLimit limit(folder.path, "erp:443", 3, [&](Micros) { return allowed; });
  std::array leases{Must(limit.Acquire({})), Must(limit.Acquire({})), Must(limit.Acquire({}))};
  allowed = 1;
  leases[0] = leases[1] = nullptr;
  Impatient impatient;
  EXPECT_FALSE(limit.Acquire(impatient.context()));
  leases[2] = nullptr;
  EXPECT_TRUE(limit.Acquire({}));
}

TEST(ConnectionLimit, ALongWaitIsReportedAndInterruptible) {
  const ScratchFolder folder;
  const ConnectionLimit limit(folder.path, "erp:443", 1);
  auto lease = Must(limit.Acquire({}));
  EXPECT_TRUE(ConnectionLimit(folder.path, "erp:8443", 1).Acquire({}));
  Impatient user;
  EXPECT_TRUE(Fails(limit.Acquire(user.context()), ErrorKind::kInterrupted, ""));
  EXPECT_EQ(user.steps.at(0), "waiting for a connection to erp:443, whose limit is 1");
  lease.reset();
  EXPECT_TRUE(limit.Acquire({}));
}

class LogonGuardTest : public testing::Test {
 protected:
  LogonGuard Guard(Retest retest = Retest::kNever, const char* account = "user ann at erp") const {
    return {folder.path, account, Secret("mistaken"), "s4", retest};
  }

  ScratchFolder folder;
};

TEST_F(LogonGuardTest, OfManyThatStartTogetherOneIsRejected) {
  std::atomic<int> sent = 0;
  Must(ForEachParallel(8, 8, {}, [&](size_t, const Context& context) {
    LogonGuard guard = Guard();
    if (const auto lock = guard.Enter(false, context)) {
      ++sent;
      Nap(20);
      EXPECT_EQ(guard.Reject("HTTP 401").kind, ErrorKind::kLogonRejected);
    }
    return Status();
  }));
  EXPECT_EQ(sent, 1);
  EXPECT_TRUE(Fails(Guard().Enter(false, {}), ErrorKind::kLogonRejected, "`spile check s4`"));
  EXPECT_TRUE(Guard(Retest::kNever, "user bob at erp").Enter(false, {}));
}

TEST_F(LogonGuardTest, OnlyAProvenLogonGoesWithoutTheLock) {
  LogonGuard guard = Guard();
  EXPECT_TRUE(Must(guard.Enter(false, {})));
  Must(guard.Accept());
  EXPECT_FALSE(Must(guard.Enter(false, {})));
  EXPECT_TRUE(Must(guard.Enter(true, {})));
  guard.Doubt();
  EXPECT_TRUE(Must(guard.Enter(false, {})));
}

TEST_F(LogonGuardTest, ARejectionElsewhereStopsAProvenGuard) {
  LogonGuard guard = Guard();
  Must(guard.Accept());
  Guard().Reject("HTTP 401");
  EXPECT_TRUE(Fails(guard.Enter(false, {}), ErrorKind::kLogonRejected, "user ann"));
}

TEST_F(LogonGuardTest, ARetestTriesOnceAndLiftsTheBlockOnSuccess) {
  Guard().Reject("HTTP 401");
  LogonGuard failing = Guard(Retest::kAlways);
  EXPECT_TRUE(failing.Enter(false, {}));
  failing.Reject("HTTP 401");
  EXPECT_FALSE(failing.Enter(false, {}));
  Must(Guard(Retest::kAlways).Accept());
  EXPECT_TRUE(Guard().Enter(false, {}));
}

TEST_F(LogonGuardTest, ABlockCutShortStillBlocks) {
  Guard().Reject("HTTP 401");
  for (const auto& file : std::filesystem::directory_iterator(folder.path + "/logons")) {
    std::filesystem::resize_file(file, 0);
  }
  EXPECT_FALSE(Guard().Enter(false, {}));
  EXPECT_FALSE(Guard(Retest::kIfChanged).Enter(false, {}));
}

}  // namespace
}  // namespace spile
