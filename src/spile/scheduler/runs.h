#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <thread>

#include "spile/app/json.h"
#include "spile/worker/live_project.h"
#include "spile/worker/run_task.h"

namespace spile::app {

/// One table within a run. Times are `Ticks`.
struct TableProgress {
  std::string table;
  std::optional<Micros> began;
  std::optional<Micros> ended;
  int64_t rows = 0;
  std::optional<int64_t> expected;
  std::string step;
  Names notes;
  std::optional<Status> status;  ///< Nothing until it has ended.
  Json result;                   ///< The report or the verification.

  /// "queued", "running", "ok", "failed", "waiting" or "cancelled".
  const char* State() const;
};

struct RunRecord {
  std::string id;
  RunRequest request;
  Micros started = Now();
  std::optional<Micros> began;
  std::optional<Micros> ended;
  bool cancelling = false;
  Status status;  ///< Of the run as a whole.
  std::vector<TableProgress> tables;

  /// As for a table, or "cancelling".
  const char* State() const;

  /// The `State` once it has ended.
  const char* Verdict() const;
};

/// The server's runs: those that wait, those at work in a child process each, and the last hundred
/// that ended. From any thread.
class Runs {
 public:
  /// Is called on a run's own thread, just before the run counts as ended.
  using Ending = std::function<void(const RunRecord&, const std::stop_token&)>;

  explicit Runs(Ending ending) : ending_(std::move(ending)) {}

  /// Stops every run, and waits for it.
  ~Runs();

  /// Queues a run of `tables`. Fails with `kConflict` while its job has another.
  Result<RunRecord> Add(RunRequest request, const Names& tables);

  /// Starts as many queued runs as the project allows.
  void Dispatch(const std::shared_ptr<const Edition>& edition);

  /// These two fail with `kNotFound`.
  Result<RunRecord> Find(const std::string& id) const;
  Result<RunRecord> Cancel(const std::string& id);

  /// Latest first.
  std::vector<RunRecord> List(bool with_ended) const;

  std::set<std::string> BusyJobs() const;

 private:
  struct Entry {
    RunRecord record;
    std::jthread thread;
    std::stop_source stop;
  };

  void Work(Entry& entry, const Edition& edition);

  Ending ending_;
  std::stop_source closing_;
  mutable std::mutex mutex_;
  std::list<Entry> entries_;  ///< Oldest first.
};

}  // namespace spile::app
