#include <algorithm>

#include "spile/app/import.h"
#include "spile/cli/handlers.h"
#include "spile/settings/files.h"

namespace spile::cli {
namespace {

using importer::Entry;
using importer::Outcome;

const char* OutcomeWords(Outcome outcome) {
  if (outcome == Outcome::kTranslated) return "translated";
  return outcome == Outcome::kNotNeeded ? "not needed" : "not translated";
}

bool IsLostCopy(const Entry& entry) {
  return entry.copies && entry.outcome == Outcome::kNotTranslated;
}

Result<importer::Request> ImportRequest(const Call& call) {
  constexpr size_t kMaxMebibytes = 4;
  importer::Request request{call.All("PATH")};
  request.paths.append_range(call.All("MORE"));
  for (const std::string& pair : call.All("--param")) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos) return Fail(ErrorKind::kUsage, "--param takes NAME=VALUE");
    request.arguments[pair.substr(0, equals)] = pair.substr(equals + 1);
  }
  for (const std::string& pair : call.All("--param-file")) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos) return Fail(ErrorKind::kUsage, "--param-file takes NAME=FILE");
    const std::string file = pair.substr(equals + 1);
    const auto text = settings::ReadFile(file, kMaxMebibytes);
    if (!text) return Fail(ErrorKind::kUsage, "{} {}", file, text.error().message);
    request.arguments[pair.substr(0, equals)] = Trim(*text);
  }
  return request;
}

Json ActivityJson(const Entry& entry) {
  return {{"pipeline", entry.pipeline},
          {"name", entry.name},
          {"type", entry.type},
          {"place", entry.place},
          {"status", OutcomeWords(entry.outcome)},
          {"details", entry.details},
          {"tables", entry.tables},
          {"commands", entry.commands}};
}

void PrintImportJson(const app::Imported& imported, bool written) {
  const Json variables = app::JsonArray(imported.report.variables, [](const auto& variable) {
    return Json{{"name", variable.name}, {"purpose", variable.purpose}};
  });
  PrintJson({{"path", written ? Json(imported.path) : Json()},
             {"yaml", imported.yaml},
             {"activities", app::JsonArray(imported.report.entries, ActivityJson)},
             {"variables", variables},
             {"notes", imported.report.notes}});
}

void PrintImportReport(importer::Report report) {
  // Each pipeline together, and the triggers last.
  std::ranges::stable_sort(report.entries, {}, [](const Entry& entry) {
    return std::pair(entry.pipeline.empty(), std::string_view(entry.pipeline));
  });
  const std::string* pipeline = nullptr;
  for (const Entry& entry : report.entries) {
    if (pipeline == nullptr || *pipeline != entry.pipeline) {
      if (pipeline != nullptr) PrintLine("");
      PrintLine(entry.pipeline.empty() ? "Triggers" : "Pipeline " + entry.pipeline);
    }
    pipeline = &entry.pipeline;
    PrintLine(Format("  {:<16}{} ({}{})", OutcomeWords(entry.outcome), entry.name, entry.type,
                     entry.outcome == Outcome::kNotTranslated ? ", " + entry.place : ""));
    for (const std::string& command : entry.commands) PrintLine("      " + command);
    for (const std::string& detail : entry.details) PrintLine("      " + detail);
  }
  if (!report.notes.empty()) PrintLine("");
  for (const std::string& note : report.notes) PrintLine(note);
  if (!report.variables.empty()) Print("\nSet these environment variables:\n");
  size_t width = 0;
  for (const auto& variable : report.variables) width = std::max(width, variable.name.size());
  for (const auto& [name, purpose] : report.variables) {
    PrintLine(Format("  {:<{}}  {}", name, width, purpose));
  }
}

Result<int> ImportCommand(const Call& call) {
  if (call.Has("--profile")) return Fail(ErrorKind::kUsage, "import takes no --profile");
  const bool dry_run = call.Has("--dry-run");
  SPILE_ASSIGN(const importer::Request request, ImportRequest(call));
  SPILE_ASSIGN(const auto imported,
               app::Import(request, call.ProjectFolder(), dry_run, {call.stop}));
  const auto lost = std::ranges::count_if(imported.report.entries, IsLostCopy);
  const bool any = !imported.path.empty();
  if (call.json()) {
    PrintImportJson(imported, any && !dry_run);
  } else {
    PrintImportReport(imported.report);
    PrintLine("");
    if (any) PrintLine((dry_run ? "Would write " : "Wrote ") + imported.path);
    if (any && dry_run) Print("\n" + imported.yaml);
  }
  if (lost > 0)
    Say(Format("{} not translated.",
               lost == 1 ? "1 copy was" : FormatCount(lost) + " copies were"));
  if (!any) Say("There is nothing to write.");
  return lost > 0 || !any ? kExitFailed : kExitDone;
}

}  // namespace

std::vector<Command> ImportCommands() {
  using enum Parameter::Kind;
  return {{"import",
           "Turn Data Factory, Synapse, Fabric or Data Fusion JSON into a project",
           {{"PATH", kRequired, "An exported file, or a folder of them"},
            {"MORE", kRepeated, "Further files and folders"},
            {"--param", kRepeated, "A parameter's value, or a Lookup's rows as JSON", "NAME=VALUE"},
            {"--param-file", kRepeated, "The same, from a file", "NAME=FILE"},
            {"--dry-run", kFlag, "Show the report and the file, and write nothing"},
            kJson},
           {"spile import ../factory",
            "spile import template.json --param SapTableName=LIKP --dry-run"},
           ImportCommand}};
}

}  // namespace spile::cli
