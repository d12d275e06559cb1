#include "spile/server/api.h"

#include <algorithm>

#include "spile/server/policy.h"
#include "spile/server/views.h"
#include "spile/worker/kept_tables.h"

namespace spile::server {
namespace {

constexpr size_t kMaxReplyMebibytes = 100;
constexpr Micros kRemoteTime = 10 * kMinute;

/// A logon that is cut short may be rejected unheard, and so be tried again until SAP locks the
/// user.
constexpr Micros kTimeToLogOn = 10 * kSecond;

std::unexpected<Error> NoRoute(const Request& request) {
  return Fail(ErrorKind::kNotFound, "the API has no {} {}", request.method,
              Abbreviate(request.path));
}

Result<Json> PreviewSchedule(const Request& request) {
  SPILE_ASSIGN(const Body body, Body::Parse(request.body, {"schedule"}));
  SPILE_ASSIGN(const Names rules, body.List("schedule"));
  schedule::Schedule schedule;
  for (const std::string& rule : rules) SPILE_TRY(schedule.Add(rule));
  return Json::Object({{"next_runs", NextRunsJson(schedule)}});
}

Status CheckQuestion(Question::Kind kind, const project::ServeSettings& settings, Micros elapsed,
                     int64_t bytes) {
  if (kind == Question::Kind::kScan) {
    return app::CheckLimits(settings.model, "model_limits", elapsed, bytes);
  }
  if (kind != Question::Kind::kRemote) {
    return app::CheckLimits(settings.query, "query_limits", elapsed, bytes);
  }
  if (elapsed > kRemoteTime) {
    return Fail(ErrorKind::kTooLarge, "no answer came within {}; the command line waits longer",
                FormatDuration(kRemoteTime));
  }
  return app::CheckLimits(settings.query, "query_limits", 0, bytes);
}

}  // namespace

Response Api::Handle(const Request& request) {
  Names parts = Split(std::string_view(request.path).substr(std::size("/api")), '/');
  Call call{.request = request, .kind = parts.empty() ? "" : parts[0]};
  if (parts.size() > 1 && call.kind != "sql" && call.kind != "overview") {
    call.name = std::exchange(parts[1], "*");
  }
  call.route = request.method + " " + Join(parts, "/");
  const auto question = std::ranges::find(Questions(), call.route, &Question::route);
  const bool asked = question != Questions().end();
  auto body = asked ? Ask(*question, call)
                    : Dispatch(call).transform([](const Json& json) { return json.text(); });
  if (!body && !asked && body.error().kind == ErrorKind::kData) {
    return Failure(409, "kept", body.error().message);
  }
  if (!body) return Failure(body.error());
  Response response{.body = *std::move(body)};
  if (asked && question->kind == Question::Kind::kCsv) response.type = "text/csv; charset=utf-8";
  return response;
}

Result<Json> Api::Dispatch(const Call& call) {
  const std::string& route = call.route;
  if (IsConnection(call.kind) || call.kind == "jobs" || call.kind == "models") return Define(call);
  if (route == "POST overview/refresh") {
    scheduler_.board().Read(*scheduler_.project().edition(), {}, stop_);
  }
  if (route == "GET overview" || route == "POST overview/refresh") {
    return OverviewJson(scheduler_.Look(), version_);
  }
  if (route == "POST schedule") return PreviewSchedule(call.request);
  if (route == "GET kept") return ShowKept();
  if (route == "GET history") return History(call);
  if (route == "POST runs") return StartRun(call);
  if (route == "GET runs/*") return scheduler_.runs().Find(call.name).transform(RunJson);
  if (route == "POST runs/*/cancel") return scheduler_.runs().Cancel(call.name).transform(RunJson);
  if (route == "POST runs/*/resume") return scheduler_.Resume(call.name).transform(RunJson);
  if (route != "GET runs") return NoRoute(call.request);
  const auto runs = scheduler_.runs().List(/*with_ended=*/true);
  return Json::Object({{"runs", Json::Array(runs, RunSummaryJson)}});
}

Result<Json> Api::Define(const Call& call) {
  const auto is = [&](std::string_view method, std::string_view rest) {
    return call.route == Format("{} {}{}", method, call.kind, rest);
  };
  if (is("GET", "")) return editor_.List(call.kind);
  if (is("GET", "/*")) return editor_.Show(call.kind, call.name);
  if (is("DELETE", "/*")) {
    return editor_.Remove(call.kind, call.name).transform([] { return Json::Object({}); });
  }
  SPILE_ASSIGN(const Body edit,
               Body::Parse(call.request.body, {"definition", "revision", "take_over"}));
  if (is("POST", "/*")) return Save(call, edit, Editor::Intent::kAdd);
  if (is("PUT", "/*")) return Save(call, edit, Editor::Intent::kReplace);
  if (!is("POST", "/*/review")) return NoRoute(call.request);
  SPILE_ASSIGN(const auto draft,
               editor_.Prepare(call.kind, call.name, edit, Editor::Intent::kReview));
  const auto job = draft.edition->Job(call.name);
  return Json::Object(
      {{"file", draft.file},
       {"yaml", draft.edition->texts.at(draft.file)},
       {"next_runs", call.kind == "jobs" && job ? NextRunsJson((*job)->schedule) : Names()}});
}

Result<Json> Api::Save(const Call& call, const Body& edit, Editor::Intent intent) {
  SPILE_ASSIGN(const bool take_over, edit.Flag("take_over"));
  if (!IsConnection(call.kind) && !take_over) {
    SPILE_ASSIGN(const auto draft, editor_.Prepare(call.kind, call.name, edit, intent));
    SPILE_TRY(
        CheckTakesNoneOver(*scheduler_.project().edition(), *draft.edition, call.name, stop_));
  }
  return editor_.Save(call.kind, call.name, edit, intent);
}

Result<Json> Api::ShowKept() {
  SPILE_ASSIGN(const auto tables, KeptTables(*scheduler_.project().edition(), stop_));
  return Json::Object({{"tables", Json::Array(tables, [](const KeptTable& kept) {
                          return Json::Object(
                              {{"table", kept.name.ToString()}, {"destination", kept.destination}});
                        })}});
}

Result<Json> Api::StartRun(const Call& call) {
  SPILE_ASSIGN(const Body body, Body::Parse(call.request.body,
                                            {"job", "tables", "action", "full", "allow_mass_delete",
                                             "rows", "repair", "sum", "by"}));
  app::RunRequest run;
  SPILE_ASSIGN(run.job, body.Text("job"));
  SPILE_ASSIGN(run.tables, body.List("tables"));
  SPILE_ASSIGN(run.full, body.Flag("full"));
  SPILE_ASSIGN(run.allow_mass_delete, body.Flag("allow_mass_delete"));
  SPILE_ASSIGN(run.rows, body.Flag("rows"));
  SPILE_ASSIGN(run.repair, body.Flag("repair"));
  SPILE_ASSIGN(run.sum, body.List("sum"));
  SPILE_ASSIGN(run.by, body.List("by"));
  SPILE_ASSIGN(const std::string action, body.Text("action", "run"));
  run.verify = action == "verify";
  if (!run.verify && action != "run") return Fail(ErrorKind::kUsage, "'action' is run or verify");
  if (!run.verify && (run.rows || run.repair || !run.sum.empty() || !run.by.empty())) {
    return Fail(ErrorKind::kUsage, "'rows', 'repair', 'sum' and 'by' need the action verify");
  }
  return scheduler_.Run(std::move(run)).transform(RunJson);
}

Result<Json> Api::History(const Call& call) {
  auto query = call.request.query;
  query.try_emplace("limit", "50");
  SPILE_ASSIGN(const int64_t limit, ParseCount("limit", query["limit"], 1000));
  const app::Workspace workspace(scheduler_.project().edition()->project);
  SPILE_ASSIGN(const auto runs, app::PastRuns(workspace, Split(query["table"], ','), limit));
  return Json::Object({{"runs", Json::Array(runs, PastRunJson)}});
}

Result<std::string> Api::Ask(const Question& question, const Call& call) {
  SPILE_ASSIGN(const Body body, Body::Parse(call.request.body, question.members));
  auto edition = scheduler_.project().Reload().value_or(scheduler_.project().edition());
  if (const Node* definition = body.Find("definition"); definition && IsConnection(call.kind)) {
    SPILE_ASSIGN(const auto draft,
                 editor_.Prepare(call.kind, call.name, body, Editor::Intent::kTry));
    edition = draft.edition;
  } else if (definition != nullptr) {
    SPILE_TRY(CheckAllowed(call.kind, *definition, edition->project.folder()));
  }
  if (!children_.try_acquire_for(std::chrono::seconds(30))) {
    return Fail(ErrorKind::kTryLater, "the server is busy with other questions; ask again shortly");
  }
  std::string reply;
  const auto hear = [&](const app::Frame& frame) -> Status {
    if (reply.append(frame[1]).size() <= kMaxReplyMebibytes << 20) return {};
    return Fail(ErrorKind::kTooLarge,
                "the result is over {} MiB; `spile sql` writes one of any size",
                kMaxReplyMebibytes);
  };
  const auto watch = [&, began = Ticks()](int64_t bytes) -> Status {
    const Micros elapsed = Ticks() - began;
    const bool patient = question.kind == Question::Kind::kRemote && elapsed < kTimeToLogOn;
    if (!patient && call.request.abandoned()) return Fail(ErrorKind::kInterrupted, "abandoned");
    return CheckQuestion(question.kind, edition->settings, elapsed, bytes);
  };
  Status status =
      app::RunInChild(*edition, {call.route, call.name, call.request.body}, {hear, watch, stop_});
  children_.release();
  if (status) return reply;
  // It was another system that refused, not this server.
  if (status.error().kind == ErrorKind::kRefused) status.error().kind = ErrorKind::kData;
  return std::unexpected(status.error());
}

}  // namespace spile::server
