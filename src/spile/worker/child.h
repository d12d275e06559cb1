#pragma once

#include <functional>
#include <mutex>
#include <stop_token>

#include "spile/app/workspace.h"
#include "spile/worker/live_project.h"

// The server runs no SQL and reads no source itself. It hands each task to a child process,
// `spile serve --task`, which it can kill, whose crash harms no other, and which dies with it.
namespace spile::app {

/// What one process tells the other: a word that says what it is, and then any bytes.
using Frame = Names;

struct Supervisor {
  /// Hears what the child tells. A failure kills the child, and is the result.
  std::function<Status(const Frame&)> hear;

  /// Is told the child's memory many times a second. A failure is as for `hear`.
  std::function<Status(int64_t bytes)> watch;

  std::stop_token stop;  ///< Asks the child to stop, which is killed if it does not.
};

/// Has `order` done on `edition`, which need not be the project on disk. Returns the task's own
/// result, or `kUnavailable` if its process died.
Status RunInChild(const Edition& edition, const Frame& order, const Supervisor& supervisor);

/// Fails with `kTooLarge` if `limits`, which are the project's `setting`, are passed.
Status CheckLimits(const project::SqlLimits& limits, std::string_view setting, Micros elapsed,
                   int64_t bytes);

/// `frame` followed by the words of a status, without secrets.
Frame WithStatus(Frame frame, const Status& status);

/// The status that ends a frame.
Status StatusEnding(const Frame& frame);

/// The server, as a child sees it.
class Parent {
 public:
  /// From any thread. False if nobody listens any more.
  bool Tell(const Frame& frame);

 private:
  std::mutex mutex_;
};

using TaskHandler = std::function<Status(Workspace&, const Frame& order, Parent&)>;

/// In the child: takes the task, has it done, and reports how that ended.
Status DoTask(const TaskHandler& handler);

}  // namespace spile::app
