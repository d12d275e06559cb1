#include "spile/app/reports/audit_report.h"

#include <algorithm>

#include "spile/app/reports/row_writer.h"
#include "spile/app/run/history.h"
#include "spile/app/run/verifications.h"
#include "spile/core/calendar.h"
#include "spile/core/secret.h"

namespace spile::app {
namespace {

constexpr int kAuditReportFormat = 1;

std::optional<std::string> ReportCell(const Json& value) {
  if (value.is_null()) return std::nullopt;
  return value.is_string() ? value.get<std::string>() : FormatCount(value.get<int64_t>());
}

/// A line with a label; none for null.
std::string ReportLine(std::string_view label, const Json& value) {
  const auto text = ReportCell(value);
  return text ? Format("{:<18}{}\n", label, EscapeControls(*text)) : "";
}

std::string TotalsText(const Json& totals) {
  constexpr auto kDecimal = Heading::Kind::kDecimal;
  std::vector<Heading> headings;
  for (const auto& group : totals.front()["group"].items()) headings.push_back({group.key()});
  headings.insert(headings.end(),
                  {{"sum of"}, {"source", kDecimal}, {"copy", kDecimal}, {"result"}});
  std::string text = "\n";
  RowWriter writer(headings, {.null_text = "NULL"}, [&](std::string_view line) { text += line; });
  for (const Json& total : totals) {
    Cells row;
    for (const Json& value : total["group"]) row.push_back(ReportCell(value));
    for (const char* name : {"column", "source", "copy"}) row.push_back(ReportCell(total[name]));
    row.emplace_back(total["source"] == total["copy"] ? "equal" : "DIFFERENT");
    writer.Write(row);
  }
  writer.Finish();
  return text;
}

std::string TableText(const Json& table) {
  std::string text = "\n" + ReportLine("Table", table["table"]);
  if (table["status"] != kOk) return text + ReportLine("NOT COMPARED", table["error"]);
  text += ReportLine("Result", DescribeVerification(table));
  for (const auto& [label, name] : {std::pair("Source", "source"),
                                    {"Destination", "destination"},
                                    {"Only rows where", "where"},
                                    {"Started", "started"},
                                    {"Ended", "ended"},
                                    {"Rows in source", "source_rows"},
                                    {"Rows in copy", "copy_rows"}}) {
    text += ReportLine(label, table[name]);
  }
  for (const auto& [label, name] : {std::pair("Erased, left out", "erased_rows"),
                                    {"Missing", "missing"},
                                    {"Extra", "extra"},
                                    {"Changed", "changed"}}) {
    if (table[name] != 0) text += ReportLine(label, table[name]);
  }
  return table["totals"].empty() ? text : text + TotalsText(table["totals"]);
}

}  // namespace

Json AuditReport(Workspace& workspace, const Outcomes<Verification>& outcomes,
                 const VerifyOptions& options, std::string_view program) {
  const Json tables = JsonArray(outcomes, [&](const Outcome<Verification>& outcome) {
    const auto& found = outcome.result;
    Json entry = {{"table", outcome.table.ToString()},
                  {"status", found ? kOk : StatusOf(found.error())}};
    if (const auto destination = workspace.DestinationOf(outcome.table)) {
      entry["destination"] = Redact((*destination)->Identity());
    }
    if (found) entry.update(VerificationRecord(*found, options));
    entry["error"] = found ? Json() : Json(Redact(found.error().message));
    return entry;
  });
  const auto agrees = [](const Outcome<Verification>& outcome) {
    return outcome.result && outcome.result->agrees;
  };
  return {{"format", kAuditReportFormat},
          {"program", program},
          {"project", workspace.project().folder()},
          {"profile", NullIfEmpty(workspace.project().profile())},
          {"written", FormatTimestamp(Now() / kSecond * kSecond)},
          {"agrees", std::ranges::all_of(outcomes, agrees)},
          {"tables", tables}};
}

std::string AuditReportText(const Json& report) {
  std::string text = "Comparison of the copy with its source\n\n";
  text += ReportLine("Result",
                     report["agrees"] == true ? "every table agrees" : "NOT every table agrees");
  text += ReportLine("Written", report["written"]) + ReportLine("Program", report["program"]) +
          ReportLine("Project", report["project"]) + ReportLine("Profile", report["profile"]);
  for (const Json& table : report["tables"]) text += TableText(table);
  return text;
}

}  // namespace spile::app
