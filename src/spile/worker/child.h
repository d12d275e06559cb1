#pragma once

#include <functional>
#include <stop_token>

#include "spile/worker/project_snapshot.h"
#include "spile/worker/tasks.h"

// The server runs no SQL and reads no source itself. It hands each task to a child process,
// `spile serve --task`, which it can kill, whose crash harms no other, and which dies with it.
namespace spile::worker {

/// The server's side of a task. If either function fails, the child is killed and that is the
/// result.
template <typename Message>
struct Supervisor {
  std::function<Status(const Message&)> on_message;
  std::function<Status(Micros elapsed, int64_t bytes)> check_limits;  ///< Called every 10 ms.
  std::stop_token stop;  ///< Asks the child to stop. It is killed if it does not.
};

Status RunInChild(const ProjectSnapshot& snapshot, std::string_view name, const Json& task,
                  const Supervisor<Json>& supervisor);

/// Executes `task` on `snapshot`, which need not be the project on disk. Returns the task's own
/// result, or `kUnavailable` if its process died.
template <typename Task>
Status RunInChild(const ProjectSnapshot& snapshot, const Task& task,
                  const Supervisor<typename Task::Message>& supervisor) {
  const auto decode = [&](const Json& json) {
    return supervisor.on_message(json.get<typename Task::Message>());
  };
  return RunInChild(snapshot, Task::kName, task,
                    {decode, supervisor.check_limits, supervisor.stop});
}

/// Fails with `kTooLarge` if `limits`, which are the project's `setting`, are passed.
Status CheckLimits(const project::SqlLimits& limits, std::string_view setting, Micros elapsed,
                   int64_t bytes);

/// In the child: receives the task, executes it, and reports how it ended.
Status ServeTask(const std::stop_token& stop);

}  // namespace spile::worker
