#include "spile/app/explore/explore.h"
#include "spile/cli/handlers.h"
#include "spile/cli/progress_display.h"

namespace spile::cli {
namespace {

struct End {
  std::string kind;
  Names names;
  decltype(app::CheckSource)* check;
};

app::Json CheckJson(const std::string& kind, const app::ConnectionCheck& check) {
  std::vector<app::Json> steps;
  steps.reserve(check.passed.size());
  for (const auto& [step, detail] : check.passed) {
    steps.push_back(app::Json::Object({{"step", step}, {"detail", detail}}));
  }
  return app::Json::Object(
      {{kind, check.name},
       {"status", check.status ? app::kOk : app::StatusOf(check.status.error())},
       {"passed", steps},
       {"error", ErrorJson(check.status)}});
}

}  // namespace

Result<int> CheckCommand(const Call& call) {
  SPILE_ASSIGN(app::Workspace workspace, call.OpenWorkspace());
  const std::vector<End> ends = {
      {"source", workspace.project().Sources(), app::CheckSource},
      {"destination", workspace.project().Destinations(), app::CheckDestination}};
  Names known = ends.front().names;
  AddMissing(known, ends.back().names);
  const Names wanted = call.Has("NAME") ? call.All("NAME") : known;
  if (!Contains(known, wanted.front())) {
    return Fail(ErrorKind::kUsage, "{}",
                project::NoSuch("source or destination", wanted.front(), known));
  }
  app::Json::Members document;
  std::vector<int> codes;
  for (const End& end : ends) {
    std::vector<app::Json> checks;
    for (const std::string& name : end.names) {
      if (!Contains(wanted, name) || call.stop.stop_requested()) continue;
      const CheckSink show = [&](std::string_view step, std::string_view detail) {
        if (call.json()) return;
        PrintLine(Format("{}: ok  {:<12} {}", name, step, detail));
        std::ignore = FlushOutput();  // The next step may take long.
      };
      ProgressDisplay display(/*bars=*/false);
      const auto check =
          end.check(workspace, name, Retest::kAlways, show, {call.stop, &display.Begin("")});
      if (!check.status) {
        Say(Format("error: {}: {}", name, check.status.error().message));
        codes.push_back(ExitCodeOf(check.status.error()));
      }
      checks.push_back(CheckJson(end.kind, check));
    }
    document.emplace_back(end.kind + "s", checks);
  }
  if (call.json()) PrintJson(app::Json::Object(document));
  return call.stop.stop_requested() ? kExitInterrupted : CombineExitCodes(codes);
}

}  // namespace spile::cli
