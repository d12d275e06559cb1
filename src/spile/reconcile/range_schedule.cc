#include "spile/reconcile/range_schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "spile/core/calendar.h"

namespace spile {

bool CanCompare(const Description& object) {
  return !object.capabilities.costs_quota && !object.capabilities.change_log && !object.key.empty();
}

int64_t RowsPerRange(const TableSettings& settings, const Capabilities& source,
                     int64_t table_rows) {
  // A digest costs little, so there can be many, and a change spoils only a small one.
  constexpr int64_t kMaxDigests = 4000;
  constexpr int64_t kMaxRanges = 200;
  constexpr int64_t kMinRows = 1000;
  const int64_t rows = source.digests ? std::max(2 * kMinRows, table_rows / kMaxDigests)
                                      : std::max(kMinRows, table_rows / kMaxRanges);
  const int64_t within_budget =
      std::max<int64_t>({settings.large_rows / 4, table_rows / kMaxDigests, 1});
  return std::min(rows, within_budget);
}

RangeSchedule::RangeSchedule(const TableSettings& settings, const Coverage& coverage,
                             int64_t table_rows)
    : coverage_(coverage),
      period_(PresentPeriod(settings.sweep_every, table_rows, coverage)),
      budget_(settings.large_rows) {
  for (const auto& [time, rows] : coverage.spent) budget_ -= rows;
  if (coverage.urgency == Urgency::kAllNow) budget_ = INT64_MAX;
  for (const ComparedRange& range : coverage.ranges) total_ += range.rows;
  paced_ = std::llround(coverage.backlog * static_cast<double>(total_));
}

Micros RangeSchedule::AgeOf(const ComparedRange& range) const {
  return coverage_.clock.value_or(0) - range.compared_at.value_or(kFirstInstant);
}

/// The next run is likely to come after as long again, which may be too late.
bool RangeSchedule::IsOverdue(const ComparedRange& range) const {
  return coverage_.urgency != Urgency::kScheduled ||
         AgeOf(range) + std::min(coverage_.interval, period_ / 2) >= period_;
}

bool RangeSchedule::AnyDue(int64_t rows) const {
  const auto overdue = [&](const ComparedRange& range) { return IsOverdue(range); };
  return budget_ > 0 && (paced_ >= rows || std::ranges::any_of(coverage_.ranges, overdue));
}

bool RangeSchedule::AllDue() const {
  const auto overdue = [&](const ComparedRange& range) { return IsOverdue(range); };
  return total_ <= budget_ && std::ranges::all_of(coverage_.ranges, overdue);
}

bool RangeSchedule::OverBudget() const {
  int64_t rows = 0;
  for (const ComparedRange& range : coverage_.ranges) rows += IsOverdue(range) ? range.rows : 0;
  return rows > std::max<int64_t>(budget_, 0);
}

std::vector<size_t> RangeSchedule::Choose() const {
  const std::vector<ComparedRange>& ranges = coverage_.ranges;
  const bool short_of_budget = OverBudget();
  const auto priority = [&](size_t index) {
    const ComparedRange& range = ranges[index];
    const auto from_end = static_cast<double>(ranges.size() - 1 - index);
    // The newest keys come first. At an even pace the others are then mixed, since recent ranges
    // have lost their digests and would make one run dear.
    const double place = short_of_budget ? from_end : std::fmod(from_end * std::numbers::phi, 1.0);
    const Micros age = AgeOf(range) + (short_of_budget && range.active ? period_ : 0);
    return std::tuple(!IsOverdue(range), -age, place);
  };
  std::vector<size_t> order(ranges.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, priority);
  std::vector<size_t> chosen;
  int64_t taken = 0;
  for (const size_t index : order) {
    const int64_t rows = std::max<int64_t>(ranges[index].rows, 1);
    if (!IsOverdue(ranges[index]) && taken + rows > paced_) break;
    if (rows > budget_ - taken) continue;
    chosen.push_back(index);
    taken += rows;
  }
  std::ranges::sort(chosen);
  return chosen;
}

void RecordSpending(Coverage& coverage, int64_t rows, int64_t table_rows) {
  coverage.backlog =
      std::max(0.0, coverage.backlog - static_cast<double>(rows) /
                                           static_cast<double>(std::max<int64_t>(table_rows, 1)));
  const Micros now = coverage.clock.value_or(0);
  // One entry an hour keeps the position small. The later time errs on the gentle side.
  if (!coverage.spent.empty() && coverage.spent.back().first / kHour == now / kHour) {
    rows += coverage.spent.back().second;
    coverage.spent.pop_back();
  }
  coverage.spent.emplace_back(now, rows);
}

}  // namespace spile
