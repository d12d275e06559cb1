#include <fstream>

#include "spile/app/export/dbt_sources.h"
#include "spile/app/export/whole_file.h"
#include "spile/cli/handlers.h"
#include "spile/cli/progress_display.h"

namespace spile::cli {
namespace {

Result<int> DbtCommand(const Call& call) {
  SPILE_ASSIGN(app::Workspace workspace, call.OpenWorkspace());
  ProgressDisplay display(/*bars=*/false);
  SPILE_ASSIGN(const Json sources,
               app::DbtSources(workspace, call.All("TABLES"), {call.stop, &display.Begin("")}));
  const std::string text = call.json() ? app::Dump(sources) + "\n" : app::DbtYaml(sources);
  if (!call.Has("--output")) {
    Print(text);
    return kExitDone;
  }
  SPILE_TRY(app::WriteWholeFile(call.One("--output"), [&](const std::string& path) -> Status {
    if (std::ofstream(path) << text << std::flush) return {};
    return Fail(ErrorKind::kStorage, "its folder is full or cannot be written");
  }));
  return kExitDone;
}

}  // namespace

std::vector<Command> DbtCommands() {
  return {{"dbt",
           "Describe the tables as dbt sources",
           {kTables, {"--output", Parameter::Kind::kOptional, "Write this file", "FILE"}, kJson},
           {"spile dbt", "spile dbt sales --output analytics/models/sap.yml"},
           DbtCommand}};
}

}  // namespace spile::cli
