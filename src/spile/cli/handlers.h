#pragma once

#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "spile/app/run/history.h"
#include "spile/app/run/run.h"
#include "spile/cli/arguments.h"
#include "spile/cli/console.h"

namespace spile::cli {

/// One call of a command.
struct Call : Arguments {
  RowStyle style;
  std::stop_token stop;

  bool json() const { return style.layout == Layout::kJson; }
  bool for_people() const { return style.layout == Layout::kTable; }
  std::string ProjectFolder() const { return One("--project", "."); }

  Result<app::Workspace> OpenWorkspace() const;

  /// Nothing if the option was not given.
  Result<std::optional<Micros>> Duration(const std::string& option) const;
};

inline const Parameter kJson{"--json", Parameter::Kind::kFlag, "Print the result as JSON"};

/// For a command that prints rows. It brings `--json` and `--escape-formulas` with it.
inline const Parameter kFormat{"--format", Parameter::Kind::kOptional,
                               "table (the default), csv or json", "FORMAT"};
inline const Parameter kTables{"TABLES", Parameter::Kind::kRepeated,
                               "Each JOB or JOB.TABLE, perhaps with * and ?; all if none is named"};
inline const Parameter kMassDelete{"--allow-mass-delete", Parameter::Kind::kFlag,
                                   "Go on even if a table would lose over a tenth of its rows"};
inline const Parameter kFull{"--full", Parameter::Kind::kFlag,
                             "Read everything, whatever the position"};
inline const Parameter kBackfill{"--backfill", Parameter::Kind::kFlag,
                                 "Add new columns even to a large table, reading it whole"};

Command ProgramCommand();

// Groups that stand beside their handlers.
std::vector<Command> ClusterCommands();
std::vector<Command> DbtCommands();
std::vector<Command> ImportCommands();
std::vector<Command> ModelCommands();
std::vector<Command> ServeCommands();
std::vector<Command> AddCommands();
std::vector<Command> SetupCommands();
std::vector<Command> SupportCommands();
std::vector<Command> TagCommands();
std::vector<Command> EraseCommands();

/// In the order of the help.
std::vector<Command> Commands();

Handler InitCommand, DemoCommand, ServeCommand;
Handler CheckCommand, ListCommand, DescribeCommand, LookupCommand, SqlCommand;
Handler RunCommand, MaintainCommand, VerifyCommand;
Handler StatusCommand, HistoryCommand, PositionCommand;

RunOptions RunOptionsOf(const Call& call);

/// The pairs NAME=VALUE that an option gives.
Result<std::map<std::string, std::string>> ParametersOf(const Call& call,
                                                        const std::string& option = "--param");

/// Prints how each table's run went, and returns the exit code.
int ReportRun(const Call& call, const app::Outcomes<SyncReport>& outcomes);

/// `entry`, with the `status` and the `error` of a result, and a failure's `diagnosis`.
template <typename T>
Json WithOutcome(Json entry, const Result<T>& result, std::string_view table) {
  entry["status"] = result ? app::kOk : app::StatusOf(result.error());
  entry["error"] = ErrorJson(result, table);
  if (!result && result.error().diagnosis) entry["diagnosis"] = *result.error().diagnosis;
  return entry;
}

/// Prints `{"tables": [...]}` if JSON is asked for, and otherwise calls `print`. Each entry has the
/// table, its status, what `to_json` makes of its result or of an empty one, and its error. Returns
/// the exit code, for which `code_of` judges a result that did not fail.
template <typename T>
int Report(const Call& call, const app::Outcomes<T>& outcomes, const auto& to_json,
           const auto& print, int (*code_of)(const T&) = nullptr) {
  Json tables = Json::array();
  std::vector<int> codes;
  for (const auto& [table, result, duration] : outcomes) {
    Json entry = {{"table", table.ToString()}, {"status", nullptr}};
    entry.update(to_json(result.value_or(T())));
    tables.push_back(WithOutcome(std::move(entry), result, table.ToString()));
    codes.push_back(!result ? ExitCodeOf(result.error()) : code_of ? code_of(*result) : kExitDone);
  }
  call.json() ? PrintJson({{"tables", tables}}) : print(outcomes);
  return CombineExitCodes(codes);
}

/// A heading for each member of an object.
std::vector<Heading> HeadingsOf(const Json& object);

}  // namespace spile::cli
