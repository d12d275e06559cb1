#include <algorithm>
#include <ranges>

#include "spile/scheduler/scheduler.h"

namespace spile::scheduler {
namespace {

/// Gathers samples by metric, since the format wants those of one together.
struct Exposition {
  /// Labels need no escapes: names of jobs and tables hold only letters, digits, `_` and `.`.
  void Add(const std::string& name, const char* help, const std::string& labels, int64_t value) {
    const char* type = name.ends_with("_total") ? "counter" : "gauge";
    metrics.try_emplace(name,
                        Format("# HELP spile_{0} {1}\n# TYPE spile_{0} {2}\n", name, help, type));
    metrics[name] +=
        Format("spile_{}{} {}\n", name, labels.empty() ? "" : "{" + labels + "}", value);
  }

  std::map<std::string, std::string> metrics;
};

void AddTable(const Overview::Table& table, Exposition& out) {
  const std::string label = Format("table=\"{}\"", table.name);
  const app::TableStatus& status = *table.status;
  out.Add("table_failed", "Whether its last run failed, or it cannot be read.", label,
          table.freshness == Freshness::kFailed);
  out.Add("table_stale", "Whether it is older than it should be.", label, table.stale);
  if (status.state.version) out.Add("table_rows", "Its rows.", label, status.state.rows);
  if (status.as_of) {
    out.Add("table_as_of_timestamp_seconds", "When the last read that it reflects began.", label,
            *status.as_of / kSecond);
  }
  if (const auto& compared_at = status.state.compared_at) {
    out.Add("table_compared_at_timestamp_seconds",
            "Since when every row has been compared with the source.", label,
            *compared_at / kSecond);
    out.Add("table_missed_changes",
            "The changes that only comparing has found since its last whole read.", label,
            status.state.missed);
  }
  if (const auto& run = status.last_run) {
    out.Add("table_last_run_seconds", "How long its last run took.", label,
            (run->duration.value_or(0) + kSecond - 1) / kSecond);
    out.Add("table_last_run_read_rows", "The rows that its last run read.", label,
            run->report.read);
    out.Add("table_last_run_rescued_values", "The values that its last run rescued.", label,
            run->report.rescued);
  }
}

}  // namespace

std::string Metrics(const Overview& overview) {
  Exposition out;
  out.Add("project_valid", "Whether the files on disk are the ones in use.", "", !overview.error);
  for (const Overview::Job& job : overview.jobs) {
    // Prometheus keeps the label `job` for itself.
    const std::string label = Format("name=\"{}\"", job.job->name);
    out.Add("job_running", "Whether it is queued or running.", label, job.run.has_value());
    if (job.next) {
      out.Add("job_next_run_timestamp_seconds", "When it runs next.", label,
              job.next->at / kSecond);
    }
    for (const char* state : {"ok", "failed", "waiting", "cancelled"}) {
      out.Add("job_runs_total", "Its runs since the server started.",
              Format("{},status=\"{}\"", label, state),
              job.run_counts.contains(state) ? job.run_counts.at(state) : 0);
    }
    for (const Overview::Table& table : job.tables) {
      if (table.status) AddTable(table, out);
    }
  }
  return std::ranges::fold_left(std::views::values(out.metrics), std::string(), std::plus());
}

}  // namespace spile::scheduler
