#pragma once

#include <cstdint>
#include <string>

namespace spile {

inline constexpr int64_t kMegabyte = 1 << 20;

/// The memory that a process plans with, and the threads that it computes with.
struct Budget {
  int64_t bytes = 0;
  int threads = 0;
};

/// Three quarters of the memory, and all processors, that the machine, the CPU affinity and the
/// control groups allow. `root` is the folder that holds `proc` and `sys`.
Budget MachineBudget(const std::string& root = "");

/// The machine's budget, unless another was set.
Budget ProcessBudget();

/// Sets the budget for work that begins from now on. A member that is zero is the machine's.
void SetProcessBudget(Budget budget);

}  // namespace spile
