#include "spile/core/context.h"

#include <condition_variable>
#include <mutex>

namespace spile {

Progress& Progress::None() {
  static Progress none;
  return none;
}

const Clock& Clock::System() {
  static const Clock system;
  return system;
}

Status Context::Check() const {
  if (stop.stop_requested()) return Fail(ErrorKind::kInterrupted, "interrupted");
  return {};
}

Status Context::Sleep(Micros duration) const {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::microseconds(duration),
                                         [] { return false; });
  return Check();
}

}  // namespace spile
