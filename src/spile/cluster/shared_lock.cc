#include "spile/cluster/shared_lock.h"

#include <thread>

// A lock is a series of files, one for each holder. The last holder keeps rewriting its own. Each
// waiter measures the timeout by its own clock, so the machines' clocks need not agree.
namespace spile::cluster {
namespace {

constexpr char kReleased[] = "released";
constexpr int kHeartbeatsPerTimeout = 10;
constexpr int kPollsPerTimeout = 50;

std::string TurnFile(const std::string& name, int turn) { return Format("{}.{}", name, turn); }

Result<int> Acquire(Storage& storage, const std::string& name, Micros timeout,
                    const Context& context) {
  std::string last_seen;
  Micros last_seen_at = Ticks();
  for (int turn = 0;;) {
    const auto beat = storage.Read(TurnFile(name, turn));
    if (!beat) {
      if (beat.error().kind != ErrorKind::kNotFound) return std::unexpected(beat.error());
      const Status taken = storage.PutIfAbsent(TurnFile(name, turn), "0");
      if (taken) return turn;
      if (taken.error().kind != ErrorKind::kConflict) return std::unexpected(taken.error());
      continue;
    }
    if (std::exchange(last_seen, *beat) != *beat) last_seen_at = Ticks();
    if (*beat == kReleased || Ticks() - last_seen_at > timeout ||
        storage.Stat(TurnFile(name, turn + 1))) {
      ++turn;
      last_seen.clear();
    } else {
      SPILE_TRY(context.Sleep(timeout / kPollsPerTimeout));
    }
  }
}

}  // namespace

Status SharedLock::Hold(const Context& context,
                        const std::function<Status(const Context&)>& work) const {
  SPILE_ASSIGN(const int turn, Acquire(storage, name, timeout, context));
  const auto renew = [&](std::string_view beat) -> Status {
    const std::string own = TurnFile(name, turn);
    if (storage.Stat(own) && !storage.Stat(TurnFile(name, turn + 1)) && storage.Put(own, beat))
      return {};
    return Fail(ErrorKind::kTryLater,
                "stopped, because another attempt has taken over, the plan has ended, or {} is out "
                "of reach",
                storage.Locate(""));
  };
  const std::stop_source stop;
  const std::stop_callback forward(context.stop, [&] { stop.request_stop(); });
  Status held;
  std::jthread heartbeat([&](const std::stop_token& ended) {
    for (int64_t beat = 1; held && Context{ended}.Sleep(timeout / kHeartbeatsPerTimeout); ++beat) {
      held = still_wanted().and_then([&] { return renew(std::to_string(beat)); });
      if (!held) stop.request_stop();
    }
  });
  Status done = still_wanted().and_then(
      [&] { return work({stop.get_token(), context.progress, context.clock}); });
  heartbeat = {};
  std::ignore = renew(kReleased);
  return held ? done : held;
}

}  // namespace spile::cluster
