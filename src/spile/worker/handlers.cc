#include "spile/worker/handlers.h"

#include <algorithm>

#include "spile/worker/kept_tables.h"
#include "spile/worker/run_task.h"
#include "spile/worker/status_task.h"

namespace spile::server {

const std::vector<Question>& Questions() {
  static const std::vector<Question> all = [] {
    std::vector<Question> questions = ConnectionQuestions();
    questions.append_range(LakeQuestions());
    questions.append_range(ModelQuestions());
    return questions;
  }();
  return all;
}

Status Answer(app::Workspace& workspace, const app::Frame& order, app::Parent& parent,
              const std::stop_token& stop) {
  if (order[0] == app::kRunOrder) return app::DoRun(workspace, order, parent, stop);
  if (order[0] == app::kStatusOrder) return app::DoStatus(workspace, order, parent, stop);
  if (order[0] == kListOrder) return ListTables(workspace, parent, stop);
  const Question& question = *std::ranges::find(Questions(), order[0], &Question::route);
  SPILE_ASSIGN(Body body, Body::Parse(order[2], question.members));
  // In pieces, so that the server can refuse a long reply before it holds it.
  const auto write = [&](const std::string& text) {
    constexpr size_t kPiece = 1 << 20;
    for (size_t at = 0; at < text.size(); at += kPiece) {
      parent.Tell({"reply", text.substr(at, kPiece)});
    }
  };
  SPILE_ASSIGN(const Json reply,
               question.answer({workspace, order[1], std::move(body), {stop}, write}));
  if (question.kind != Question::Kind::kCsv) write(reply.text());
  return {};
}

}  // namespace spile::server
