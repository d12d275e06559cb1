#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "spile/app/status/status.h"
#include "spile/worker/live_project.h"

namespace spile::app {

/// The runs of tables that began within one hour.
struct HourOfRuns {
  int64_t ok = 0;
  int64_t failed = 0;
  int64_t read = 0;
};

struct RecentRuns {
  static constexpr int kHours = 48;

  std::map<Micros, HourOfRuns> hours;
  std::deque<PastRun> latest;  ///< Latest first.
};

enum class Freshness { kLoading, kNever, kFresh, kStale, kFailed };

const char* NameOf(Freshness freshness);

/// Whether a table is older than `max_age` or, without that, has missed one of its job's times by
/// over an hour. A run that is under way since before then has until an hour after the next time.
bool IsStale(Micros as_of, const schedule::Schedule& schedule, std::optional<Micros> max_age,
             std::optional<Micros> running_since, Micros now);

/// Whether its destination could not tell how it stands.
bool IsUnreadable(const TableStatus& status);

/// How tables stand, kept in memory, so that looking costs nothing and keeps no warehouse awake. A
/// table is read again when the project or its history changes. From any thread.
class Board {
 public:
  explicit Board(std::string state_folder) : tail_(std::move(state_folder)) {}

  /// Takes in the history's new runs, and reads the tables that need it. One thread at a time.
  void Follow(const std::shared_ptr<const Edition>& edition, const std::stop_token& stop);

  /// Reads these tables now, or all if there is none.
  void Read(const Edition& edition, const Names& tables, const std::stop_token& stop);

  /// Null until it has been read.
  std::shared_ptr<const TableStatus> Find(const std::string& table) const;

  RecentRuns recent() const;

 private:
  struct Entry {
    std::shared_ptr<const TableStatus> status;
    Micros read_at = 0;  ///< In `Ticks`.
  };

  std::map<std::string, Micros> ReadTail();

  std::mutex tail_mutex_;
  HistoryTail tail_;
  std::map<std::string, Micros> changed_;  ///< When a run of each table was seen to have ended.
  std::shared_ptr<const Edition> followed_;

  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  RecentRuns recent_;
};

}  // namespace spile::app
