#include <algorithm>
#include <map>

#include "spile/app/cluster/redacted_project.h"
#include "spile/app/cluster/steps.h"
#include "spile/app/run/table_loop.h"
#include "spile/project/destination_reader.h"

namespace spile::app {
namespace {

/// The destination that is to stage a table; empty if the table lies in a database and none is
/// named.
Result<std::string> StagingOf(const project::Project& project, const TableName& table,
                              const std::string& named) {
  SPILE_ASSIGN(std::string name, named.empty() ? project.DestinationOf(table) : named);
  SPILE_ASSIGN(const auto settings, project::ReadDestination(project, name));
  if (std::holds_alternative<delta::Settings>(settings) ||
      std::holds_alternative<files::Settings>(settings)) {
    return name;
  }
  if (named.empty()) return "";
  return Fail(ErrorKind::kUsage, "--staging needs a destination of files, and {} is a database",
              name);
}

/// The fewest connections that a source allows at any time of the week.
Result<int> LowestLimit(const project::Project& project, const std::string& source) {
  SPILE_ASSIGN(project::SourceSettings settings, project.Source(source));
  const http::Settings& connection = project::ConnectionOf(settings);
  int lowest = connection.connections;
  const Micros now = Now();
  for (Micros ahead = 0; connection.connections_at && ahead < 7 * kDay; ahead += kMinute) {
    lowest = std::min(lowest, connection.connections_at(now + ahead));
  }
  return lowest;
}

/// The shared loads from one host, whose limits their workers divide.
struct HostWork {
  std::string source;
  std::vector<std::pair<PlannedTable*, const cluster::SharedLoad*>> tables;
};

/// Gives each slice to the worker that has the fewest rows so far.
void Deal(const HostWork& work, int64_t most_workers) {
  int64_t slices = 0;
  for (const auto& [table, load] : work.tables) slices += std::ssize(load->unread);
  std::vector<int64_t> burdens(std::min(slices, most_workers));
  for (const auto& [table, load] : work.tables) {
    table->slices.resize(burdens.size());
    for (const int64_t slice : load->unread) {
      const auto lightest = std::ranges::min_element(burdens);
      *lightest += 1 + load->rows.value_or(kRowsPerPart) / load->slices;
      table->slices[lightest - burdens.begin()].push_back(slice);
    }
  }
}

/// Reads what workers will read of the plan's project, which fails at a secret that is left out.
Status CheckWorkersHaveSecrets(const PlanFile& plan) {
  SPILE_ASSIGN(const auto project, project::Project::Load(plan.folder, plan.profile, plan.project));
  for (const PlannedTable& table : plan.tables) {
    if (table.staging.empty()) continue;
    SPILE_ASSIGN(const std::string source, project.SourceOf(table.name));
    SPILE_TRY(project.Source(source));
    SPILE_TRY(project::ReadDestination(project, table.staging));
    SPILE_TRY(project.Table(table.name));
  }
  return {};
}

Status DealSlices(const project::Project& project, const PlanOptions& options, Planned& planned) {
  std::map<std::string, HostWork> hosts;
  for (size_t i = 0; i < planned.outcomes.size(); ++i) {
    PlannedTable& table = planned.file.tables[i];
    if (table.staging.empty()) continue;
    SPILE_ASSIGN(const std::string source, project.SourceOf(table.name));
    HostWork& work = hosts[project.HostOf(source)];
    work.source = source;
    work.tables.emplace_back(&table, &*planned.outcomes[i].result);
  }
  for (const auto& [host, work] : hosts) {
    SPILE_ASSIGN(const int64_t limit, LowestLimit(project, work.source));
    Deal(work, std::min(limit, options.workers.value_or(limit)));
  }
  return {};
}

struct Staging {
  std::string name;
  std::shared_ptr<Destination> destination;  ///< Null if there is none.
};

Result<Staging> OpenStaging(Workspace& workspace, const TableName& table,
                            const std::string& named) {
  Staging staging;
  SPILE_ASSIGN(staging.name, StagingOf(workspace.project(), table, named));
  if (staging.name.empty()) return staging;
  SPILE_ASSIGN(staging.destination, workspace.OpenDestination(staging.name));
  return staging;
}

}  // namespace

Result<Planned> Plan(Workspace& workspace, const Names& selectors, const PlanOptions& options,
                     Observer& observer, const std::stop_token& stop) {
  const project::Project& project = workspace.project();
  SPILE_ASSIGN(const Selection selection, SelectTables(project, selectors));
  SPILE_ASSIGN(const std::vector<TableJob> jobs, JobsOf(workspace, selection));
  std::map<TableName, Staging> stagings;
  for (const TableJob& job : jobs) {
    const TableName& table = job.settings.name;
    SPILE_ASSIGN(stagings[table], OpenStaging(workspace, table, options.staging));
  }
  Planned planned{{.assignment_id = RandomUuid(),
                   .folder = project.folder(),
                   .profile = project.profile(),
                   .selectors = selectors,
                   .options = options.run}};
  SPILE_ASSIGN(planned.file.project, ExcerptOf(project));

  const auto plan = [&](const TableJob& job,
                        const Context& context) -> Result<cluster::SharedLoad> {
    const auto& host = stagings.at(job.settings.name).destination;
    if (!host) return cluster::SharedLoad{.why_alone = "a database needs --staging"};
    return cluster::PlanShared(job, options.run, *host, planned.file.assignment_id, context);
  };
  planned.outcomes = ForEachTable<cluster::SharedLoad>(jobs, observer, stop, plan);
  SPILE_TRY(Context{stop}.Check());
  for (const auto& [name, load, duration] : planned.outcomes) {
    PlannedTable& table = planned.file.tables.emplace_back(name);
    if (!load) {
      table.error = load.error();
    } else if (load->why_alone.empty()) {
      table.staging = stagings[name].name;
      table.load = load->id;
    }
  }
  SPILE_TRY(CheckWorkersHaveSecrets(planned.file));
  SPILE_TRY(DealSlices(project, options, planned));
  return planned;
}

}  // namespace spile::app
