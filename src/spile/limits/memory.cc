#include "spile/limits/memory.h"

#include <array>

#include <unistd.h>

#include "spile/limits/long_wait.h"

namespace spile {

Result<FileLock> ReserveMemory(const std::string& state_folder, int64_t bytes,
                               const Context& context) {
  // A reservation is a lock on so many bytes of an empty file. Machines may share the folder, so
  // each has a stretch of its own.
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const auto first = static_cast<int64_t>(std::hash<std::string>()(host.data()) % 65'536) << 46;
  const int64_t budget = ProcessBudget().bytes;
  for (LongWait wait(context, "waiting for memory");; wait.Continue()) {
    SPILE_ASSIGN(auto lock, FileLock::TryRange(state_folder + "/locks/memory", first,
                                               first + budget, std::min(bytes, budget)));
    if (lock) return *std::move(lock);
    SPILE_TRY(context.Sleep(kLockPoll));
  }
}

}  // namespace spile
