#include "spile/app/run/model_runs.h"
#include "spile/cli/handlers.h"
#include "spile/cli/progress_display.h"

namespace spile::cli {
namespace {

using app::Json;

constexpr auto kNumber = Heading::Kind::kNumber;

Json::Members ReportJson(const SyncReport& report) {
  const bool done = !report.how.empty();
  return {{"how", done ? Json(report.how) : Json()},
          {"read", report.read},
          {"inserted", report.inserted},
          {"updated", report.updated},
          {"deleted", report.deleted},
          {"rescued", report.rescued},
          {"version", done ? Json(report.version) : Json()}};
}

void PrintReports(const app::Outcomes<SyncReport>& outcomes) {
  const std::vector<Heading> headings = {{"table"},
                                         {"status"},
                                         {"how"},
                                         {"read", kNumber},
                                         {"inserted", kNumber},
                                         {"updated", kNumber},
                                         {"deleted", kNumber},
                                         {"rescued", kNumber},
                                         {"took", kNumber}};
  std::vector<Cells> rows;
  for (const auto& [table, report, duration] : outcomes) {
    if (report) {
      rows.push_back({table.ToString(), app::kOk, report->how, FormatCount(report->read),
                      FormatCount(report->inserted), FormatCount(report->updated),
                      FormatCount(report->deleted), FormatCount(report->rescued),
                      FormatDuration(duration)});
    } else {
      rows.push_back({table.ToString(), app::StatusOf(report.error())});
      rows.back().resize(headings.size());
    }
  }
  PrintRows(headings, rows);
}

Json::Members PreviewJson(const SyncPreview& preview) {
  Json::Members members = {{"how", preview.how},
                           {"interface", preview.interface},
                           {"object", Redact(preview.object)},
                           {"from", Redact(preview.from)},
                           {"why", preview.why},
                           {"rows", preview.rows},
                           {"resumed_rows", preview.resumed_rows},
                           {"schema_changes", preview.schema_changes}};
  if (preview.cost) {
    members.emplace_back("jobs", preview.cost->jobs);
    members.emplace_back("days", preview.cost->days);
  }
  return members;
}

void PrintPreview(const TableName& table, const SyncPreview& preview) {
  if (preview.how == app::kUnchanged || preview.how == app::kBuilt) {
    PrintLine(Format("{}: {}", table.ToString(),
                     preview.why.empty() ? "unchanged" : "built, because " + preview.why));
    return;
  }
  PrintLine(Format("{}: {} read of {} through {}", table.ToString(), preview.how,
                   Redact(preview.object), preview.interface));
  if (!preview.from.empty()) PrintLine("  from     " + Redact(preview.from));
  if (!preview.why.empty()) PrintLine("  because  " + preview.why);
  PrintLine("  rows     " + preview.rows.transform(FormatCount).value_or("unknown"));
  if (const auto& cost = preview.cost) {
    PrintLine(Format("  needs    {} job{} over {} day{}", FormatCount(cost->jobs),
                     cost->jobs == 1 ? "" : "s", FormatCount(cost->days),
                     cost->days == 1 ? "" : "s"));
  }
  if (preview.resumed_rows > 0) {
    PrintLine(Format("  resumes  after {} staged rows", FormatCount(preview.resumed_rows)));
  }
  for (const std::string& change : preview.schema_changes) PrintLine("  schema   " + change);
}

Result<int> PreviewRun(const Call& call, app::Workspace& workspace, const RunOptions& options) {
  std::optional<ProgressDisplay> display(/*bars=*/true);
  SPILE_ASSIGN(const auto outcomes,
               app::DryRun(workspace, call.All("TABLES"), options, *display, call.stop));
  display.reset();
  if (call.json()) PrintOutcomesJson(outcomes, PreviewJson);
  for (const auto& [table, preview, duration] : outcomes) {
    if (preview && !call.json()) PrintPreview(table, *preview);
  }
  return ExitCodeOf(outcomes);
}

Json::Members MaintenanceJson(const Maintenance& done) {
  return {{"files_compacted", done.files_compacted},
          {"files_written", done.files_written},
          {"files_removed", done.files_removed},
          {"bytes_freed", done.bytes_freed}};
}

void PrintMaintenance(const app::Outcomes<Maintenance>& outcomes) {
  std::vector<Cells> rows;
  for (const auto& [table, done, duration] : outcomes) {
    if (!done) continue;
    rows.push_back({table.ToString(), FormatCount(done->files_compacted),
                    FormatCount(done->files_written), FormatCount(done->files_removed),
                    FormatCount(done->bytes_freed)});
  }
  PrintRows({{"table"},
             {"files compacted", kNumber},
             {"into", kNumber},
             {"files removed", kNumber},
             {"bytes freed", kNumber}},
            rows);
}

}  // namespace

RunOptions RunOptionsOf(const Call& call) {
  return {.full = call.Has("--full"),
          .backfill = call.Has("--backfill"),
          .allow_mass_delete = call.Has("--allow-mass-delete")};
}

int ReportRun(const Call& call, const app::Outcomes<SyncReport>& outcomes) {
  if (call.json()) {
    PrintOutcomesJson(outcomes, ReportJson);
  } else {
    PrintReports(outcomes);
  }
  return ExitCodeOf(outcomes);
}

Result<int> RunCommand(const Call& call) {
  SPILE_ASSIGN(app::Workspace workspace, call.OpenWorkspace());
  const RunOptions options = RunOptionsOf(call);
  if (call.Has("--dry-run")) return PreviewRun(call, workspace, options);
  std::optional<ProgressDisplay> display(/*bars=*/true);
  SPILE_ASSIGN(const auto outcomes,
               app::Run(workspace, call.All("TABLES"), options, *display, call.stop));
  display.reset();
  return ReportRun(call, outcomes);
}

Result<int> MaintainCommand(const Call& call) {
  MaintainOptions options{.dry_run = call.Has("--dry-run")};
  SPILE_ASSIGN(const auto retention, call.Duration("--retain"));
  if (retention && *retention < options.retention && !call.Has("--force")) {
    return Fail(ErrorKind::kUsage,
                "keeping unused files for less than {} can break readers and writers that are "
                "still at work; add --force if there are none",
                FormatDuration(options.retention));
  }
  options.retention = retention.value_or(options.retention);
  SPILE_ASSIGN(app::Workspace workspace, call.OpenWorkspace());
  std::optional<ProgressDisplay> display(/*bars=*/true);
  SPILE_ASSIGN(const auto outcomes,
               app::Maintain(workspace, call.All("TABLES"), options, *display, call.stop));
  display.reset();
  if (call.json()) {
    PrintOutcomesJson(outcomes, MaintenanceJson);
  } else {
    PrintMaintenance(outcomes);
  }
  if (options.dry_run) Say("This was a dry run: nothing was changed.");
  return ExitCodeOf(outcomes);
}

}  // namespace spile::cli
