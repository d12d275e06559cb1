#pragma once

#include <mutex>
#include <shared_mutex>

#include "spile/core/allocator.h"
#include "spile/model/session.h"

namespace spile::model {

/// One build's turn in a session. Small builds run side by side, while one that meets large work
/// goes on alone, with all threads and memory.
class Turn {
 public:
  /// Waits while a build runs alone. `threads` is its share beside the others.
  Turn(std::shared_mutex& builds, int threads, Session& session)
      : session_(session), beside_(builds), alone_(builds, std::defer_lock) {
    session_.database().LimitThreads(threads);
    session_.BeforeLargeWork([this] { GoOnAlone(); });
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  ~Turn() {
    session_.BeforeLargeWork(nullptr);
    if (alone_) ReturnFreedMemory();
  }

 private:
  /// Waits until the other builds have ended, or wait here too.
  void GoOnAlone() {
    if (alone_) return;
    beside_.unlock();
    alone_.lock();
    session_.database().LimitThreads(0);
  }

  Session& session_;
  std::shared_lock<std::shared_mutex> beside_;
  std::unique_lock<std::shared_mutex> alone_;
};

}  // namespace spile::model
