#include "spile/table/coverage.h"

#include <algorithm>

namespace spile {

std::optional<Micros> Coverage::ComparedAt() const {
  if (ranges.empty()) return std::nullopt;
  return std::ranges::min_element(ranges, {}, &ComparedRange::compared_at)->compared_at;
}

void Coverage::Collapse(int64_t rows) { ranges = {{.rows = rows, .compared_at = ComparedAt()}}; }

void Coverage::ForgetDigests() {
  for (ComparedRange& range : ranges) range.digest.clear();
  held.reset();
}

void Coverage::ForgetComparisons() {
  for (ComparedRange& range : ranges) range.compared_at.reset();
}

Micros Coverage::AdvanceClocks(Micros now, std::optional<Micros> source_now, Micros period) {
  // Smaller differences come from slow replies, and from clocks that only tell seconds.
  constexpr Micros kTolerance = kMinute;
  const Micros own = now - clock.value_or(now);
  const Micros theirs = source_now && source_clock ? *source_now - *source_clock : own;
  clock = now;
  source_clock = source_now;
  interval = theirs > own + kTolerance ? theirs : own;
  // If both clocks went back, nothing tells how much time has passed.
  const bool unknown = interval < -kTolerance;
  interval = unknown ? std::max(period, kDay) : std::max<Micros>(interval, 0);
  const Micros shift = own - interval;
  for (ComparedRange& range : ranges) {
    if (range.compared_at) *range.compared_at += shift;
    if (unknown) range.compared_at.reset();
  }
  for (auto& [time, rows] : spent) time += shift;
  if (missed_at) *missed_at += shift;
  std::erase_if(spent, [&](const auto& entry) { return entry.first <= now - kDay; });
  backlog = std::min(1.0, backlog + static_cast<double>(interval) /
                                        static_cast<double>(std::max<Micros>(period, 1)));
  return own - theirs > kTolerance ? own - theirs : 0;
}

Micros SweepPeriod(std::optional<Micros> sweep_every, int64_t rows) {
  constexpr int64_t kMinRowsForWeek = 100'000;
  return sweep_every.value_or(rows < kMinRowsForWeek ? kDay : 7 * kDay);
}

Micros PresentPeriod(std::optional<Micros> sweep_every, int64_t rows, const Coverage& coverage) {
  constexpr int kSpeedUp = 4;
  const Micros period = SweepPeriod(sweep_every, rows);
  const bool alert =
      coverage.missed_at && coverage.clock.value_or(0) - *coverage.missed_at < period;
  return alert ? period / kSpeedUp : period;
}

}  // namespace spile
