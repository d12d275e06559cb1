#pragma once

#include "spile/worker/body.h"
#include "spile/worker/child.h"

// The requests that reach a source, a destination or DuckDB. A child process answers each.
namespace spile::server {

/// What a child has at hand.
struct Inquiry {
  app::Workspace& workspace;
  std::string name;  ///< What `*` stands for in the path.
  Body body;
  Context context;

  /// Sends part of a reply that is not JSON.
  std::function<void(const std::string&)> write;
};

struct Question {
  enum class Kind {
    kRemote,  ///< Waits for another system.
    kQuery,   ///< Under the project's `query_limits`.
    kCsv,     ///< The same, and its answer is what it writes.
    kScan,    ///< Under the project's `model_limits`.
  };

  std::string route;  ///< Such as "POST sources/*/search".
  Names members;      ///< Of the body.
  Kind kind;
  Result<Json> (*answer)(const Inquiry&);
};

std::vector<Question> ConnectionQuestions();
std::vector<Question> LakeQuestions();
std::vector<Question> ModelQuestions();

const std::vector<Question>& Questions();

/// Does a task of either sort: a run, or the order {route, name, body}, for which it tells frames
/// {"reply", text}.
Status Answer(app::Workspace& workspace, const app::Frame& order, app::Parent& parent,
              const std::stop_token& stop);

}  // namespace spile::server
