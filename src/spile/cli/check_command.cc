#include "spile/app/reports/reports.h"
#include "spile/cli/handlers.h"
#include "spile/cli/progress_display.h"

namespace spile::cli {
namespace {

struct ConnectionKind {
  std::string kind;
  Names names;
  decltype(app::CheckSource)* check;
};

Json CheckJson(const std::string& kind, const app::ConnectionCheck& check) {
  return Json{{kind, check.name},
              {"status", check.status ? app::kOk : app::StatusOf(check.status.error())},
              {"passed", check.passed},
              {"error", ErrorJson(check.status)}};
}

}  // namespace

Result<int> CheckCommand(const Call& call) {
  SPILE_ASSIGN(app::Workspace workspace, call.OpenWorkspace());
  const std::vector<ConnectionKind> kinds = {
      {"source", workspace.project().Sources(), app::CheckSource},
      {"destination", workspace.project().Destinations(), app::CheckDestination}};
  Names known = kinds.front().names;
  AddMissing(known, kinds.back().names);
  const Names wanted = call.Has("NAME") ? call.All("NAME") : known;
  if (!Contains(known, wanted.front())) {
    return Fail(ErrorKind::kUsage, "{}",
                project::NoSuch("source or destination", wanted.front(), known));
  }
  Json document;
  std::vector<int> codes;
  for (const auto& [kind, names, test] : kinds) {
    std::vector<Json> checks;
    for (const std::string& name : names) {
      if (!Contains(wanted, name) || call.stop.stop_requested()) continue;
      const CheckSink show = [&](std::string_view step, std::string_view detail) {
        if (call.json()) return;
        PrintLine(Format("{}: ok  {:<12} {}", name, step, detail));
        std::ignore = FlushOutput();  // The next step may take long.
      };
      ProgressDisplay display(/*bars=*/false);
      const auto check =
          test(workspace, name, Retest::kAlways, show, {call.stop, &display.Begin("")});
      if (!check.status) {
        Say(Format("error: {}: {}", name, check.status.error().message));
        codes.push_back(ExitCodeOf(check.status.error()));
      }
      checks.push_back(CheckJson(kind, check));
    }
    document[kind + "s"] = checks;
  }
  if (call.json()) PrintJson(document);
  return call.stop.stop_requested() ? kExitInterrupted : CombineExitCodes(codes);
}

}  // namespace spile::cli
