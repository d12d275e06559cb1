#include <array>
#include <filesystem>

#include "spile/app/reports/audit_report.h"
#include "spile/app/reports/reports.h"
#include "spile/app/run/verifications.h"
#include "spile/cli/handlers.h"
#include "spile/cli/progress_display.h"
#include "spile/sql/parse.h"

namespace spile::cli {
namespace {

Names ColumnsOption(const Call& call, const std::string& option) {
  Names columns;
  for (const std::string& name : Split(Join(call.All(option), ","), ',')) {
    columns.emplace_back(Trim(name));
  }
  return columns;
}

Result<VerifyOptions> OptionsOf(const Call& call) {
  VerifyOptions options{.rows = call.Has("--rows") || call.Has("--repair"),
                        .repair = call.Has("--repair"),
                        .allow_mass_delete = call.Has("--allow-mass-delete"),
                        .spend_quota = call.Has("--spend-quota"),
                        .sum = ColumnsOption(call, "--sum"),
                        .by = ColumnsOption(call, "--by")};
  if (options.sum.empty() && (call.Has("--sum") || call.Has("--by"))) {
    return Fail(ErrorKind::kUsage, "name the columns to add up with --sum");
  }
  if (call.Has("--where")) {
    auto where = sql::ParseCondition(call.One("--where"));
    if (!where) return WithContext("--where", where.error());
    options.where = *std::move(where);
  }
  return options;
}

void PrintDifferences(const Verification& found) {
  constexpr size_t kMaxShown = 20;
  const int64_t all = found.missing + found.extra + found.changed;
  if (all == 0) return;
  PrintLine(Format("  {} missing from the copy, {} extra, {} changed", FormatCount(found.missing),
                   FormatCount(found.extra), FormatCount(found.changed)));
  const auto shown =
      std::span(found.differences).first(std::min(kMaxShown, found.differences.size()));
  for (const auto& [kind, key, columns] : shown) {
    PrintLine(Format("  {:<8} {}{}{}", app::NameOf(kind), DescribeKey(found.key, key),
                     columns.empty() ? "" : ": ", Join(columns, ", ")));
  }
  if (all > std::ssize(shown)) {
    PrintLine(
        Format("  and {} more; --json names up to 1,000", FormatCount(all - std::ssize(shown))));
  }
}

void PrintTotals(const Verification& found, const Names& by) {
  constexpr auto kDecimal = Heading::Kind::kDecimal;
  std::vector<Heading> headings;
  for (const std::string& name : by) headings.push_back({name});
  headings.insert(headings.end(),
                  {{"sum of"}, {"source", kDecimal}, {"copy", kDecimal}, {"result"}});
  std::vector<Cells> rows;
  for (const Total& total : found.totals) {
    Cells& row = rows.emplace_back(total.group);
    row.insert(row.end(), {total.column, total.source, total.copy,
                           total.source == total.copy ? "equal" : "DIFFERENT"});
  }
  PrintLine("");
  PrintRows(headings, rows, {.null_text = "NULL"});
}

void PrintVerification(const TableName& table, const Verification& found,
                       const VerifyOptions& options) {
  const char* compared = app::WhatIsCompared(options);
  PrintLine(Format("{}: {} {} at version {}; {} rows in the source, {} in the copy",
                   table.ToString(), compared, found.agrees ? "agree" : "DIFFER", found.version,
                   FormatCount(found.source_rows), FormatCount(found.copy_rows)));
  if (!options.where.MatchesAll()) PrintLine("  where " + ToSql(options.where));
  if (found.erased > 0) {
    PrintLine(
        Format("  erased, and left out of the source's figures: {}", FormatCount(found.erased)));
  }
  PrintDifferences(found);
  if (found.repaired_version)
    PrintLine(Format("  repaired in version {}", *found.repaired_version));
  if (!found.totals.empty()) PrintTotals(found, options.by);
}

/// Replaces the file atomically.
Status WriteReport(const std::filesystem::path& file, const Json& report) {
  const bool json = Lower(file.extension().string()) == ".json";
  return LocalStorage(file.parent_path())
      ->Put(file.filename().string(),
            json ? app::Dump(report) + "\n" : app::AuditReportText(report));
}

/// Is checked before the comparison, which may take hours.
Result<std::filesystem::path> ReportFile(const std::string& given) {
  std::error_code error;
  std::filesystem::path file = std::filesystem::absolute(given, error);
  if (!error && std::filesystem::is_directory(file.parent_path(), error) &&
      !std::filesystem::is_directory(file, error)) {
    return file;
  }
  return Fail(ErrorKind::kUsage, "--report takes a file in a folder that exists, not '{}'",
              Abbreviate(given));
}

int VerificationCode(const Verification& found) {
  return found.agrees || found.repaired_version ? kExitDone : kExitProblemFound;
}

}  // namespace

Result<int> VerifyCommand(const Call& call) {
  SPILE_ASSIGN(const VerifyOptions options, OptionsOf(call));
  SPILE_ASSIGN(const auto report_file,
               call.Has("--report") ? ReportFile(call.One("--report")) : std::filesystem::path());
  SPILE_ASSIGN(app::Workspace workspace, call.OpenWorkspace());
  SPILE_ASSIGN(const auto outcomes,
               app::Verify(workspace, call.All("TABLES"), options, *ShowBars(), call.stop));
  const auto print = [&](const app::Outcomes<Verification>& all) {
    for (const auto& [table, found, duration] : all) {
      if (found) PrintVerification(table, *found, options);
    }
  };
  const int code = Report(call, outcomes, std::bind_back(app::VerificationJson, options.by), print,
                          VerificationCode);
  if (report_file.empty()) return code;
  const Status written = WriteReport(
      report_file, app::AuditReport(workspace, outcomes, options, "spile " SPILE_VERSION));
  if (written) return code;
  Say("error: " + written.error().message);
  return CombineExitCodes(std::array{code, kExitFailed});
}

}  // namespace spile::cli
