#include "spile/cluster/shared_lock.h"

#include <thread>

// A lock is a series of files, one for each holder. The last holder keeps rewriting its own. Each
// waiter times the silence by its own clock, so the machines' clocks need not agree.
namespace spile::cluster {
namespace {

constexpr char kReleased[] = "released";
constexpr int kBeatsPerSilence = 10;
constexpr int kLooksPerSilence = 50;

std::string TurnFile(const std::string& name, int turn) { return Format("{}.{}", name, turn); }

Result<int> TakeTurn(Storage& storage, const std::string& name, Micros silence,
                     const Context& context) {
  std::string heard;
  Micros heard_at = Ticks();
  for (int turn = 0;;) {
    const auto beat = storage.Read(TurnFile(name, turn));
    if (!beat) {
      if (beat.error().kind != ErrorKind::kNotFound) return std::unexpected(beat.error());
      const Status taken = storage.PutIfAbsent(TurnFile(name, turn), "0");
      if (taken) return turn;
      if (taken.error().kind != ErrorKind::kConflict) return std::unexpected(taken.error());
      continue;
    }
    if (std::exchange(heard, *beat) != *beat) heard_at = Ticks();
    if (*beat == kReleased || Ticks() - heard_at > silence ||
        storage.Stat(TurnFile(name, turn + 1))) {
      ++turn;
      heard.clear();
    } else {
      SPILE_TRY(context.Sleep(silence / kLooksPerSilence));
    }
  }
}

}  // namespace

Status SharedLock::Hold(const Context& context,
                        const std::function<Status(const Context&)>& work) const {
  SPILE_ASSIGN(const int turn, TakeTurn(storage, name, silence, context));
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
  std::jthread heart([&](const std::stop_token& ended) {
    for (int64_t beat = 1; held && Context{ended}.Sleep(silence / kBeatsPerSilence); ++beat) {
      held = still_wanted().and_then([&] { return renew(std::to_string(beat)); });
      if (!held) stop.request_stop();
    }
  });
  Status done = still_wanted().and_then(
      [&] { return work({stop.get_token(), context.progress, context.clock}); });
  heart = {};
  std::ignore = renew(kReleased);
  return held ? done : held;
}

}  // namespace spile::cluster
