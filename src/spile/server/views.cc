#include "spile/server/views.h"

#include "spile/app/reports/reports.h"
#include "spile/core/calendar.h"

namespace spile::server {
namespace {

Json TimeJson(std::optional<Micros> time) {
  return time ? Json(FormatTimestamp(*time / kMillisecond * kMillisecond)) : Json();
}

double Seconds(Micros duration) { return static_cast<double>(duration) / kSecond; }

double Elapsed(std::optional<Micros> began, std::optional<Micros> ended) {
  return began ? Seconds(ended.value_or(Ticks()) - *began) : 0;
}

Json MessageJson(const Status& status) { return status ? Json() : Json(status.error().message); }

const char* KindOf(const app::Overview::Job& job) { return job.job->is_model ? "model" : "job"; }

Json NextJson(const app::Overview::Job& job) { return job.next ? TimeJson(job.next->at) : Json(); }

Json JobJson(const app::Overview::Job& job) {
  return Json::Object({{"name", job.job->name},
                       {"kind", KindOf(job)},
                       {"source", job.job->source},
                       {"schedule", job.job->schedule.texts()},
                       {"next_run", NextJson(job)},
                       {"next_reason", job.next ? Json(NameOf(job.next->trigger)) : Json()},
                       {"run", job.run}});
}

Json TableJson(const app::Overview::Job& job, const app::Overview::Table& table) {
  static const app::TableStatus unread;
  const app::TableStatus& status = table.status ? *table.status : unread;
  return Json::Object({{"table", table.name},
                       {"job", job.job->name},
                       {"kind", KindOf(job)},
                       {"state", NameOf(table.freshness)},
                       {"running", table.running},
                       {"rows", status.state.version ? Json(status.state.rows) : Json()},
                       {"as_of", TimeJson(status.as_of)},
                       {"unfinished_rows", status.state.unfinished_rows},
                       {"cut_at", status.state.cut_at},
                       {"last_run", status.last_run.transform(PastRunJson)},
                       {"next_run", NextJson(job)},
                       {"problems", status.problems}});
}

Json HoursJson(const app::RecentRuns& recent, Micros now) {
  std::vector<Json> hours;
  for (int ago = app::RecentRuns::kHours - 1; ago >= 0; --ago) {
    const Micros hour = (now / kHour - ago) * kHour;
    const auto runs = recent.hours.contains(hour) ? recent.hours.at(hour) : app::HourOfRuns();
    hours.push_back(Json::Object(
        {{"hour", TimeJson(hour)}, {"ok", runs.ok}, {"failed", runs.failed}, {"read", runs.read}}));
  }
  return hours;
}

Json ProgressJson(const app::TableProgress& table, bool verify) {
  const double seconds = Elapsed(table.began, table.ended);
  const double rate = seconds > 0 ? static_cast<double>(table.rows) / seconds : 0;
  return Json::Object({{"table", table.table},
                       {"status", table.State()},
                       {"rows", table.rows},
                       {"expected", table.expected},
                       {"rows_per_second", static_cast<int64_t>(rate)},
                       {"seconds", Json::Rounded(seconds)},
                       {"step", table.step},
                       {"notes", table.notes},
                       {"error", table.status.transform(MessageJson)},
                       {"report", verify ? Json() : table.result},
                       {"verification", verify ? table.result : Json()}});
}

Json RunWith(const app::RunRecord& run, std::span<const app::TableProgress> tables) {
  const bool verify = run.request.verify;
  const auto progress = [&](const app::TableProgress& table) {
    return ProgressJson(table, verify);
  };
  return Json::Object({{"id", run.id},
                       {"job", run.request.job},
                       {"action", verify ? "verify" : "run"},
                       {"trigger", NameOf(run.request.trigger)},
                       {"status", run.State()},
                       {"started", TimeJson(run.started)},
                       {"seconds", Json::Rounded(Elapsed(run.began, run.ended))},
                       {"error", MessageJson(run.status)},
                       {"tables", Json::Array(tables, progress)}});
}

}  // namespace

Json OverviewJson(const app::Overview& overview, const std::string& version) {
  const project::Project& project = overview.edition->project;
  std::vector<Json> tables;
  for (const app::Overview::Job& job : overview.jobs) {
    for (const app::Overview::Table& table : job.tables) tables.push_back(TableJson(job, table));
  }
  const Json about =
      Json::Object({{"name", app::ProjectName(project)},
                    {"profile", project.profile().empty() ? Json() : Json(project.profile())},
                    {"version", version},
                    {"error", overview.error}});
  return Json::Object({{"now", TimeJson(overview.now)},
                       {"project", about},
                       {"jobs", Json::Array(overview.jobs, JobJson)},
                       {"tables", tables},
                       {"hours", HoursJson(overview.recent, overview.now)},
                       {"recent", Json::Array(overview.recent.latest, PastRunJson)}});
}

Json PastRunJson(const app::PastRun& run) {
  Json::Members members = {{"table", run.table},
                           {"status", run.status},
                           {"started", TimeJson(run.started)},
                           {"seconds", run.duration.transform(Seconds).transform(Json::Rounded)},
                           {"error", run.error}};
  members.append_range(app::ReportJson(run.report));
  return Json::Object(members);
}

Json RunJson(const app::RunRecord& run) { return RunWith(run, run.tables); }

Json RunSummaryJson(const app::RunRecord& run) { return RunWith(run, {}); }

Json NextRunsJson(const schedule::Schedule& schedule) {
  std::vector<Json> times;
  for (auto at = schedule.After(Now()); at && times.size() < 5; at = schedule.After(*at)) {
    times.push_back(TimeJson(at));
  }
  return times;
}

}  // namespace spile::server
