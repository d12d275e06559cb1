#include "spile/core/budget.h"

#include <filesystem>
#include <fstream>

#include <arrow/util/thread_pool.h>
#include <gtest/gtest.h>
#include <sched.h>

#include "core/scratch_folder.h"

namespace spile {
namespace {

struct ControlGroups : testing::Test {
  void Write(const std::string& path, std::string_view text) const {
    const std::filesystem::path file = root.path + path;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << text << "\n";
  }

  Budget Found() const { return MachineBudget(root.path); }

  ScratchFolder root;
  const Budget unlimited = Found();
};

TEST_F(ControlGroups, TheTightestOfVersion2Holds) {
  Write("/proc/self/cgroup", "0::/pods/a:b/main");
  Write("/sys/fs/cgroup/pods/memory.max", "419430400");
  Write("/sys/fs/cgroup/pods/a:b/memory.max", "838860800");
  Write("/sys/fs/cgroup/pods/a:b/main/memory.max", "max");
  Write("/sys/fs/cgroup/pods/a:b/main/cpu.max", "50000 100000");
  EXPECT_EQ(Found().bytes, 300 * kMegabyte);
  EXPECT_EQ(Found().threads, 1);
  Write("/sys/fs/cgroup/pods/a:b/main/memory.high", "209715200");
  EXPECT_EQ(Found().bytes, 150 * kMegabyte);
}

TEST_F(ControlGroups, AContainerOfVersion1SeesItsGroupAtTheTop) {
  Write("/proc/self/cgroup", "5:pids:/docker/1\n4:memory:/docker/1\n2:cpu,cpuacct:/docker/1");
  Write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "419430400");
  Write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000");
  Write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  EXPECT_EQ(Found().bytes, 300 * kMegabyte);
  EXPECT_EQ(Found().threads, 1);
  Write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100001");
  EXPECT_EQ(Found().threads, std::min(2, unlimited.threads));
}

TEST_F(ControlGroups, NoLimitAndNonsenseChangeNothing) {
  Write("/proc/self/cgroup", "\nnonsense\n4:memory:/\n2:cpu:/\n0::/");
  Write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  Write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  Write("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  Write("/sys/fs/cgroup/cpu.max", "max 100000");
  Write("/sys/fs/cgroup/memory.max", "");
  EXPECT_EQ(Found().bytes, unlimited.bytes);
  EXPECT_EQ(Found().threads, unlimited.threads);
}

TEST_F(ControlGroups, TheAffinityCountsToo) {
  cpu_set_t before{};
  cpu_set_t one{};
  ASSERT_EQ(sched_getaffinity(0, sizeof before, &before), 0);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(Found().threads, 1);
  ASSERT_EQ(sched_setaffinity(0, sizeof before, &before), 0);
}

TEST(Budget, ASettingOverridesTheMachine) {
  SetProcessBudget({.threads = 37});
  EXPECT_EQ(ProcessBudget().bytes, MachineBudget().bytes);
  EXPECT_EQ(arrow::GetCpuThreadPoolCapacity(), 37);
  SetProcessBudget({.bytes = kMegabyte});
  EXPECT_EQ(ProcessBudget().bytes, kMegabyte);
  EXPECT_EQ(ProcessBudget().threads, MachineBudget().threads);
  SetProcessBudget({});
}

}  // namespace
}  // namespace spile
