#pragma once

#include <string>
#include <utility>

#include "spile/core/context.h"

namespace spile {

/// How often a file lock is polled. Nothing signals its release.
inline constexpr Micros kLockPoll = 10 * kMillisecond;

/// Tells the user about a wait once it has lasted a while, and then about its end.
class LongWait {
 public:
  LongWait(const Context& context, std::string step)
      : progress_(*context.progress), step_(std::move(step)) {}
  LongWait(const LongWait&) = delete;
  LongWait& operator=(const LongWait&) = delete;

  ~LongWait() {
    if (told_) progress_.Step("reading");
  }

  /// Call while waiting.
  void Continue() {
    if (Ticks() - start_ >= 2 * kSecond && !std::exchange(told_, true)) progress_.Step(step_);
  }

 private:
  Progress& progress_;
  std::string step_;
  Micros start_ = Ticks();
  bool told_ = false;
};

}  // namespace spile
