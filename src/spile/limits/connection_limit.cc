#include "spile/limits/connection_limit.h"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <map>
#include <mutex>

#include "spile/core/credentials.h"
#include "spile/limits/long_wait.h"

namespace spile {
namespace {

/// Waits for a slot file. It passes two gate locks first, and holds each until it has the next. A
/// process that was just served therefore queues behind one that was waiting.
class Waiter {
 public:
  Waiter(const std::string& folder, int slots) : folder_(folder), slots_(slots) {}

  /// Goes as far as it can without waiting; returns a slot on arrival.
  Result<std::optional<FileLock>> Advance(int allowed) {
    for (; passed_ < 2; ++passed_) {
      SPILE_ASSIGN(auto gate, FileLock::Try(Format("{}/gate{}", folder_, passed_)));
      if (!gate) return std::nullopt;
      gate_ = std::move(gate);
    }
    // Fewer than `allowed` are in use if more than the rest are free.
    for (int slot = 0, free = 0; slot < slots_; ++slot) {
      auto lock = FileLock::Try(Format("{}/slot{}", folder_, slot));
      if (!lock || (*lock && ++free > slots_ - allowed)) return lock;
    }
    return std::nullopt;
  }

 private:
  const std::string& folder_;
  int slots_;
  int passed_ = 0;
  std::optional<FileLock> gate_;
};

}  // namespace

struct ConnectionLimit::Queue {
  std::mutex mutex;
  std::condition_variable changed;
  std::list<Waiter> waiting;
};

ConnectionLimit::ConnectionLimit(std::string_view state_folder, std::string system, int connections,
                                 std::function<int(Micros)> allowed_at)
    : system_(std::move(system)),
      // The address may come from a secret reference.
      folder_(Format("{}/leases/{}", state_folder, Digest(system_))),
      connections_(connections),
      allowed_at_(std::move(allowed_at)) {
  static std::mutex mutex;
  static std::map<std::string, Queue> queues;
  const std::scoped_lock lock(mutex);
  queue_ = &queues[folder_];
}

Result<ConnectionLimit::Lease> ConnectionLimit::Acquire(const Context& context) const {
  const auto allowed = [&] {
    return allowed_at_ ? std::min(allowed_at_(Now()), connections_) : connections_;
  };
  LongWait wait(context,
                Format("waiting for a connection to {}, whose limit is {}", system_, allowed()));
  std::unique_lock lock(queue_->mutex);
  const auto own = queue_->waiting.emplace(queue_->waiting.end(), folder_, connections_);
  Result<std::optional<FileLock>> slot;
  while (true) {
    const bool first = own == queue_->waiting.begin();
    slot = context.Check().and_then([&] { return first ? own->Advance(allowed()) : std::nullopt; });
    if (!slot || *slot) break;
    wait.Continue();
    queue_->changed.wait_for(lock, std::chrono::microseconds(kLockPoll * (first ? 1 : 5)));
  }
  queue_->waiting.erase(own);
  queue_->changed.notify_all();
  lock.unlock();
  if (!slot) return std::unexpected(slot.error());
  return Lease(new FileLock(**std::move(slot)), [queue = queue_](const FileLock* held) {
    const std::scoped_lock releasing(queue->mutex);
    delete held;
    queue->changed.notify_all();
  });
}

}  // namespace spile
