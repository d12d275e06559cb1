#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "spile/app/run/history.h"
#include "spile/app/run/run.h"
#include "spile/cli/arguments.h"
#include "spile/cli/console.h"
#include "spile/cli/row_writer.h"

namespace spile::cli {

/// One call of a command.
struct Call : Arguments {
  RowStyle style;
  std::stop_token stop;

  bool json() const { return style.layout == Layout::kJson; }
  bool for_people() const { return style.layout == Layout::kTable; }
  std::string ProjectFolder() const { return Has("--project") ? One("--project") : "."; }

  Result<app::Workspace> OpenWorkspace() const;

  /// Nothing if the option was not given.
  Result<std::optional<Micros>> Duration(const std::string& option) const;
};

/// Prints its results and returns the exit code; or fails, having printed no JSON document.
using Handler = Result<int>(const Call&);

Handler InitCommand, DemoCommand;
Handler CheckCommand, ListCommand, DescribeCommand, LookupCommand, SqlCommand;
Handler RunCommand, MaintainCommand, VerifyCommand;
Handler StatusCommand, HistoryCommand, PositionCommand;

RunOptions RunOptionsOf(const Call& call);

/// Prints how each table's run went, and returns the exit code.
int ReportRun(const Call& call, const app::Outcomes<SyncReport>& outcomes);

/// Prints `{"tables": [...]}`: for each its name, its status, what `members` makes of its result
/// (or of an empty one), and its error.
template <typename T, typename Members>
void PrintOutcomesJson(const app::Outcomes<T>& outcomes, const Members& members) {
  std::vector<app::Json> tables;
  for (const auto& [table, result, duration] : outcomes) {
    app::Json::Members entry = members(result.value_or(T()));
    entry.insert(entry.begin(), {{"table", table.ToString()},
                                 {"status", result ? app::kOk : app::StatusOf(result.error())}});
    entry.emplace_back("error", ErrorJson(result, table.ToString()));
    tables.push_back(app::Json::Object(entry));
  }
  PrintJson(app::Json::Object({{"tables", tables}}));
}

/// `code_of` judges a result that did not fail.
template <typename T>
int ExitCodeOf(const app::Outcomes<T>& outcomes, int (*code_of)(const T&) = nullptr) {
  std::vector<int> codes;
  for (const auto& [table, result, duration] : outcomes) {
    codes.push_back(!result ? ExitCodeOf(result.error()) : code_of ? code_of(*result) : kExitDone);
  }
  return CombineExitCodes(codes);
}

}  // namespace spile::cli
