#include "spile/app/explore/add_tables.h"
#include "spile/app/reports/reports.h"
#include "spile/cli/handlers.h"
#include "spile/cli/progress_display.h"

namespace spile::cli {
namespace {

Json AdditionsJson(const app::Additions& additions) {
  const Json added = app::JsonArray(additions.added, [](const app::AddedTable& table) {
    Json entry = {{"table", table.name.ToString()}, {"object", table.object}};
    entry.update(app::AdviceJson(table.advice));
    return entry;
  });
  const Json skipped =
      app::JsonArray(additions.skipped, [](const TableName& table) { return table.ToString(); });
  return {{"file", app::NullIfEmpty(additions.file)}, {"added", added}, {"skipped", skipped}};
}

void PrintAdditions(const Call& call, const app::Additions& additions) {
  for (const TableName& table : additions.skipped) {
    PrintLine(Format("{} is there already, and was left as it is.", table.ToString()));
  }
  if (additions.added.empty()) return;
  // Of many tables, each gets a line, and the job stands for them.
  constexpr size_t kMaxExplained = 10;
  const bool many = additions.added.size() > kMaxExplained;
  std::string next = many ? "spile run " + additions.job : "spile run";
  for (const app::AddedTable& table : additions.added) {
    PrintLine(Format("Added {} to {}, with `mode: {}`.", table.name.ToString(), additions.file,
                     table.advice.mode));
    if (many) continue;
    for (const std::string& sentence : table.advice.how) PrintLine("  " + sentence);
    next += " " + table.name.ToString();
  }
  for (const char* option : {"--project", "--profile"}) {
    if (call.Has(option)) next += Format(" {} {}", option, Quote(call.One(option)));
  }
  PrintLine(Format("Next, run `{}`.", next));
}

Result<int> AddTablesCommand(const Call& call) {
  app::AddRequest request{call.One("SOURCE"),
                          {call.One("OBJECT")},
                          call.One("--job"),
                          call.One("--destination"),
                          call.One("--from")};
  request.objects.append_range(call.All("OBJECTS"));
  SPILE_ASSIGN(request.parameters, ParametersOf(call));
  SPILE_ASSIGN(const app::Workspace workspace, call.OpenWorkspace());
  ProgressDisplay display(/*bars=*/false);
  SPILE_ASSIGN(const app::Additions additions,
               app::AddTables(workspace.project(), request, {call.stop, &display.Begin("")}));
  call.json() ? PrintJson(AdditionsJson(additions)) : PrintAdditions(call, additions);
  return kExitDone;
}

}  // namespace

std::vector<Command> AddCommands() {
  using enum Parameter::Kind;
  const std::vector<Parameter> parameters = {
      {"SOURCE", kRequired, "A source of the project"},
      {"OBJECT", kRequired,
       "A table, view, SERVICE.Set or Ariba template, or a pattern with * and ?"},
      {"OBJECTS", kRepeated, "More of them"},
      {"--job", kOptional, "The job to add to, or a new one; by default the source's", "JOB"},
      {"--destination", kOptional, "Where a new job writes", "DESTINATION"},
      {"--from", kOptional, "For Ariba, the first day to read", "DATE"},
      {"--param", kRepeated, "An argument of a CDS view or function", "NAME=VALUE"},
      kJson};
  const Names examples = {"spile add ecc BKPF BSEG --job finance",
                          "spile add s4 API_BUSINESS_PARTNER.A_Customer"};
  return {Command{"add", "Add tables to the project, with the settings that suit them", parameters,
                  examples, AddTablesCommand}};
}

}  // namespace spile::cli
