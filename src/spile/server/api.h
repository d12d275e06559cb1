#pragma once

#include <semaphore>

#include "spile/scheduler/scheduler.h"
#include "spile/server/editor.h"
#include "spile/worker/handlers.h"

namespace spile::server {

/// Answers what docs/reference/api.md describes under `/api/`, from any thread.
class Api {
 public:
  /// `stop` ends the requests that child processes are answering.
  Api(scheduler::Scheduler& scheduler, std::string version, std::stop_token stop)
      : scheduler_(scheduler), version_(std::move(version)), stop_(std::move(stop)) {}

  Response Handle(const Request& request);

 private:
  /// A request whose path is taken apart: `/api/KIND/NAME/VERB` has the route "METHOD KIND/*/VERB".
  struct Call {
    const Request& request;
    std::string route;
    std::string kind;
    std::string name;
  };

  Result<Json> Dispatch(const Call& call);
  Result<Json> Define(const Call& call);
  Result<Json> Save(const Call& call, const Body& edit, Editor::EditKind edit_kind);
  Result<Json> ShowKept();
  Result<Json> StartRun(const Call& call);
  Result<Json> History(const Call& call);
  Result<Json> RunLog(const Call& call);
  Result<std::string> AskChild(const worker::Handler& handler, const Call& call);

  scheduler::Scheduler& scheduler_;
  std::string version_;
  std::stop_token stop_;
  Editor editor_{scheduler_.project()};
  std::counting_semaphore<> children_{4};  ///< Those that answer requests, not runs.
};

}  // namespace spile::server
