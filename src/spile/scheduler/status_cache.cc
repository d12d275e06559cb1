#include "spile/scheduler/status_cache.h"

#include <array>

#include "spile/worker/status_task.h"

namespace spile::app {
namespace {

constexpr size_t kMaxLatest = 60;
constexpr Micros kRereadUnreadable = 10 * kMinute;

void Count(RecentRuns& recent, PastRun run) {
  HourOfRuns& hour = recent.hours[run.started / kHour * kHour];
  hour.ok += run.status == kOk ? 1 : 0;
  hour.failed += run.status == kFailed ? 1 : 0;
  hour.read += run.report.read;
  if (recent.hours.size() > RecentRuns::kHours) recent.hours.erase(recent.hours.begin());
  recent.latest.push_front(std::move(run));
  if (recent.latest.size() > kMaxLatest) recent.latest.pop_back();
}

}  // namespace

const char* NameOf(Freshness freshness) {
  constexpr std::array kNames = {"loading", "never", "fresh", "stale", "failed"};
  return kNames[std::to_underlying(freshness)];
}

bool IsStale(Micros as_of, const schedule::Schedule& schedule, std::optional<Micros> max_age,
             std::optional<Micros> running_since, Micros now) {
  if (max_age) return now - as_of > *max_age;
  auto due = schedule.After(as_of);
  if (due && running_since && *running_since <= *due + kHour) due = schedule.After(*due);
  return due && now > *due + kHour;
}

bool IsUnreadable(const TableStatus& status) {
  return !status.state.version && !status.problems.empty() &&
         !status.problems.front().starts_with("never ");
}

std::map<std::string, Micros> Board::ReadTail() {
  const std::scoped_lock one_at_a_time(tail_mutex_);
  RecentRuns runs = recent();
  tail_.Read([&] { runs = {}; },
             [&](PastRun run) {
               changed_[run.table] = Ticks();
               Count(runs, std::move(run));
             });
  const std::scoped_lock lock(mutex_);
  recent_ = std::move(runs);
  return changed_;
}

void Board::Follow(const std::shared_ptr<const Edition>& edition, const std::stop_token& stop) {
  if (std::exchange(followed_, edition) != edition) {
    Read(*edition, {}, stop);
    return;
  }
  auto changed = ReadTail();
  Names tables;
  std::unique_lock lock(mutex_);
  for (const ServedJob& job : edition->jobs) {
    for (const std::string& table : job.tables) {
      const Entry& entry = entries_[table];
      const bool unread = !entry.status || IsUnreadable(*entry.status);
      if (changed[table] > entry.read_at ||
          (unread && Ticks() - entry.read_at > kRereadUnreadable)) {
        tables.push_back(table);
      }
    }
  }
  lock.unlock();
  if (!tables.empty()) Read(*edition, tables, stop);
}

void Board::Read(const Edition& edition, const Names& tables, const std::stop_token& stop) {
  ReadTail();
  // Apart, so that a model that runs away hides no copied table.
  for (const bool of_models : {false, true}) {
    Names some;
    for (const ServedJob& job : edition.jobs) {
      for (const std::string& table : job.tables) {
        if (job.is_model == of_models && (tables.empty() || Contains(tables, table)))
          some.push_back(table);
      }
    }
    if (some.empty()) continue;
    const Micros began = Ticks();
    auto statuses = StatusFromChild(edition, some, stop);
    const std::scoped_lock lock(mutex_);
    for (TableStatus& status : statuses) {
      Entry& entry = entries_[status.table.ToString()];
      if (entry.read_at < began) entry = {std::make_shared<TableStatus>(std::move(status)), began};
    }
  }
}

std::shared_ptr<const TableStatus> Board::Find(const std::string& table) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.find(table);
  return entry == entries_.end() ? nullptr : entry->second.status;
}

RecentRuns Board::recent() const {
  const std::scoped_lock lock(mutex_);
  return recent_;
}

}  // namespace spile::app
