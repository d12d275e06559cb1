#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "spile/app/run/history.h"
#include "spile/worker/project_snapshot.h"

namespace spile::scheduler {

/// Takes a line of the server's log, from any thread.
using Log = std::function<void(std::string_view)>;

/// The last part of the project's folder.
std::string ProjectName(const project::Project& project);

/// Reports a problem to the log and the project's webhook: once when it begins and once when it
/// ends, even across a restart. Safe from any thread. No call waits for the webhook.
class Alerts {
 public:
  /// For each table, what is wrong with it; nothing if all is well.
  using Findings = std::map<std::string, std::optional<std::string>>;

  /// Restores what the last server saved in `state`.
  Alerts(const worker::LiveProject& project, std::shared_ptr<Storage> state, Log log);

  /// `event` is "failed" or "stale". Tables that are not named stay as they were.
  void Report(const std::string& event, const Findings& findings);

  /// Reports the runs that the command line has ended since the last call.
  void FollowHistory();

 private:
  // These need `mutex_`.
  void PostChanges(const std::string& event, const Findings& findings);
  void ReportRuns(const std::vector<app::PastRun>& runs);
  void Post(const std::string& event, const Findings& news);
  void Save();

  void Deliver(const std::stop_token& stop);

  const worker::LiveProject& project_;
  std::shared_ptr<Storage> state_;
  Log log_;
  std::mutex mutex_;
  std::condition_variable_any posted_;
  app::HistoryTail history_;
  std::string last_seen_;  ///< Names the last run in the history that was looked at.
  std::set<std::pair<std::string, std::string>> reported_;  ///< Events, with their tables.
  std::deque<std::string> outbox_;  ///< Each stays until the webhook has taken or refused it.
  std::string saved_;
  std::jthread sender_;
};

}  // namespace spile::scheduler
