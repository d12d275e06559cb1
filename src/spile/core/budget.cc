#include "spile/core/budget.h"

#include <algorithm>
#include <atomic>
#include <fstream>

#include <arrow/util/thread_pool.h>
#include <sched.h>
#include <unistd.h>

#include "spile/core/text.h"

namespace spile {
namespace {

std::atomic<int64_t> chosen_bytes;
std::atomic<int> chosen_threads;

/// The number in a file, after `skipped` words. Zero for "max", and if there is no such file.
int64_t NumberIn(const std::string& path, int skipped = 0) {
  std::ifstream file(path);
  std::string word;
  for (int i = 0; i <= skipped; ++i) file >> word;
  return ParseInteger(word).value_or(0);
}

/// Lowers `limits` to those of one control group, of version 2 or 1.
void ApplyGroup(const std::string& group, Budget& limits) {
  for (const char* file : {"/memory.max", "/memory.high", "/memory.limit_in_bytes"}) {
    const int64_t bytes = NumberIn(group + file);
    if (bytes > 0) limits.bytes = std::min(limits.bytes, bytes);
  }
  const int64_t quota = NumberIn(group + "/cpu.max") + NumberIn(group + "/cpu.cfs_quota_us");
  const int64_t period = NumberIn(group + "/cpu.max", 1) + NumberIn(group + "/cpu.cfs_period_us");
  if (quota <= 0 || period <= 0) return;
  limits.threads = static_cast<int>(std::min<int64_t>(limits.threads, (quota - 1) / period + 1));
}

}  // namespace

Budget MachineBudget(const std::string& root) {
  cpu_set_t allowed{};
  const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  Budget limits{sysconf(_SC_PHYS_PAGES) * getpagesize(), known ? CPU_COUNT(&allowed) : CPU_SETSIZE};
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // A line is "ID:CONTROLLERS:PATH". Version 2 names no controllers.
    const Names fields = Split(line, ':');
    if (fields.size() < 3) continue;
    const Names controllers = Split(fields[1], ',');
    if (!fields[1].empty() && Except(controllers, {"memory", "cpu"}) == controllers) continue;
    // The limits of every parent hold too, and a container sees its own group as the top one.
    std::string group = root + "/sys/fs/cgroup/" + fields[1];
    for (const std::string& name : Split(line.substr(line.find('/') + 1), '/')) {
      ApplyGroup(group, limits);
      group += "/" + name;
    }
    ApplyGroup(group, limits);
  }
  return {limits.bytes / 4 * 3, limits.threads};
}

Budget ProcessBudget() {
  static const Budget machine = MachineBudget();
  const Budget chosen{chosen_bytes, chosen_threads};
  return {chosen.bytes > 0 ? chosen.bytes : machine.bytes,
          chosen.threads > 0 ? chosen.threads : machine.threads};
}

void SetProcessBudget(Budget budget) {
  chosen_bytes = budget.bytes;
  chosen_threads = budget.threads;
  // This fails only for a pool that has been shut down.
  std::ignore = arrow::SetCpuThreadPoolCapacity(ProcessBudget().threads);
}

}  // namespace spile
