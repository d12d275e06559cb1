#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "spile/app/run/history.h"
#include "spile/worker/live_project.h"

namespace spile::app {

/// Hears what the server does, a line at a time, from any thread.
using Log = std::function<void(std::string_view)>;

/// The last part of the project's folder.
std::string ProjectName(const project::Project& project);

/// Tells the log and the project's webhook of trouble: once when it begins, and once when it ends,
/// also over a restart. From any thread, and without waiting for the webhook.
class Alerts {
 public:
  /// For each table, what is wrong with it; nothing if all is well.
  using Findings = std::map<std::string, std::optional<std::string>>;

  /// Takes up where the last server with this `state` left off.
  Alerts(const LiveProject& project, std::shared_ptr<Storage> state, Log log);

  /// `event` is "failed" or "stale". Tables that are not named stay as they were.
  void Report(const std::string& event, const Findings& findings);

  /// Reports the runs that others than a server have ended since the last call.
  void FollowHistory();

 private:
  // These need `mutex_`.
  void Judge(const std::string& event, const Findings& findings);
  void JudgeRuns(const std::vector<PastRun>& runs);
  void Post(const std::string& event, const Findings& news);
  void Save();

  void Deliver(const std::stop_token& stop);

  const LiveProject& project_;
  std::shared_ptr<Storage> state_;
  Log log_;
  std::mutex mutex_;
  std::condition_variable_any posted_;
  HistoryTail history_;
  std::string heard_;  ///< Names the history's last run that has been judged.
  std::set<std::pair<std::string, std::string>> reported_;  ///< Events, with their tables.
  std::deque<std::string> letters_;  ///< Each stays until the webhook has taken or refused it.
  std::string saved_;
  std::jthread courier_;
};

}  // namespace spile::app
