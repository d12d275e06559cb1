#include "spile/app/erase/erase.h"
#include "spile/app/status/status.h"
#include "spile/cli/handlers.h"
#include "spile/cli/progress_display.h"
#include "spile/sql/parse.h"

namespace spile::cli {
namespace {

Json ErasureJson(const app::EraseRequest& request, const app::EraseReport& report) {
  const Json rows = app::JsonArray(report.rows, [](const app::EraseReport::Rows& own) {
    return Json{
        {"table", own.table.ToString()}, {"tag", app::NullIfEmpty(own.tag)}, {"rows", own.rows}};
  });
  const Json models = app::JsonArray(report.derived, [](const app::DerivedTable& derived) {
    return Json{{"table", derived.name.ToString()},
                {"tag", app::NullIfEmpty(derived.tag)},
                {"action", derived.can_be_built ? "build" : "untag"}};
  });
  return {{"table", request.table.ToString()},
          {"erased", request.confirmed},
          {"keys", report.keys},
          {"key_columns", report.columns},
          {"rows", rows},
          {"models", models},
          {"beyond_reach", report.beyond_reach},
          {"error", nullptr}};
}

void PrintErasedRows(const app::EraseReport& report) {
  std::vector<Cells> rows;
  rows.reserve(report.rows.size() + report.derived.size());
  for (const auto& [table, tag, count] : report.rows) {
    rows.push_back(
        {table.ToString(), tag, Format("{} row{}", FormatCount(count), count == 1 ? "" : "s")});
  }
  for (const app::DerivedTable& derived : report.derived) {
    rows.push_back({derived.name.ToString(), derived.tag,
                    derived.can_be_built ? "what a new build lacks"
                                         : "ITS PLACE IN THE TAG: it cannot be built as it was"});
  }
  PrintRows({{"table"}, {"tag"}, {"loses"}}, rows);
  PrintLine("");
}

/// Only this shows values, so the output of the erasure itself may be kept.
void PrintErasurePreview(const app::EraseReport& report) {
  for (const Key& key : report.examples) PrintLine("  " + DescribeKey(report.columns, key));
  if (const int64_t more = report.keys - std::ssize(report.examples); more > 0) {
    PrintLine(Format("  and {} more", FormatCount(more)));
  }
  if (report.keys > 0) PrintLine("");
  if (report.keys > 0 && !report.keyed) {
    PrintLine("The table has no key, so every later row with these values would be kept out too.");
  }
  if (report.unfinished_rows > 0) {
    PrintLine(Format("An unfinished load of {} rows would start over.",
                     FormatCount(report.unfinished_rows)));
  }
  PrintLine(
      "These tables would also lose every old version that has no tag, even if no row matches.");
  PrintLine("Nothing was changed. To erase for good, add --yes.");
}

void PrintErasureDone(const app::EraseReport& report) {
  PrintLine("Erased, with all old versions that have no tag.");
  if (report.keys > 0) {
    PrintLine(Format("Runs keep these rows out, by a hash of {}.", Join(report.columns, ", ")));
  }
  PrintLine("spile cannot reach:");
  for (const std::string& place : report.beyond_reach) PrintLine("  " + place);
}

Result<int> EraseCommand(const Call& call) {
  app::EraseRequest request{.confirmed = call.Has("--yes")};
  if (call.Has("--where")) {
    auto where = sql::ParseCondition(call.One("--where"));
    if (!where) return WithContext("--where", where.error());
    if (ColumnsOf(*where).empty()) return Fail(ErrorKind::kUsage, "--where must test a column");
    request.where = *std::move(where);
  }
  SPILE_ASSIGN(app::Workspace workspace, call.OpenWorkspace());
  SPILE_ASSIGN(request.table, app::OneTable(workspace, call.One("TABLE")));
  ProgressDisplay display(/*bars=*/false);
  SPILE_ASSIGN(const app::EraseReport report,
               app::Erase(workspace, request, {call.stop, &display.Begin(request.table)}));
  if (call.json()) {
    PrintJson(ErasureJson(request, report));
    return kExitDone;
  }
  PrintErasedRows(report);
  request.confirmed ? PrintErasureDone(report) : PrintErasurePreview(report);
  return kExitDone;
}

}  // namespace

std::vector<Command> EraseCommands() {
  using enum Parameter::Kind;
  const std::vector<Parameter> parameters = {
      {"TABLE", kRequired, "JOB.TABLE"},
      {"--where", kOptional, "The rows to erase; without it, those of earlier erasures",
       "CONDITION"},
      {"--yes", kFlag, "Erase them. Otherwise it only shows what would go"},
      kJson};
  const Names examples = {R"(spile erase sales.A_Customer --where "Customer = '100017'")",
                          R"(spile erase sales.A_Customer --where "Customer = '100017'" --yes)"};
  return {Command{"erase", "Remove rows for good, and keep them from coming back", parameters,
                  examples, EraseCommand}};
}

}  // namespace spile::cli
