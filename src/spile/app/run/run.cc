#include "spile/app/run/run.h"

#include <algorithm>
#include <map>
#include <set>

#include "spile/app/run/forecast.h"
#include "spile/app/run/history.h"
#include "spile/app/run/local_traces.h"
#include "spile/app/run/model_runs.h"
#include "spile/app/run/table_loop.h"
#include "spile/app/run/verifications.h"
#include "spile/http/url.h"
#include "spile/project/model_reader.h"
#include "spile/strategy/chooser.h"
#include "spile/sync/upkeep.h"

namespace spile::app {
namespace {

/// The host and client of a table's source. Sources with different URLs may share them.
Result<std::string> SystemOf(const project::Project& project, const TableName& table) {
  SPILE_ASSIGN(const std::string name, project.SourceOf(table));
  SPILE_ASSIGN(const auto source, project.Source(name));
  const http::Settings& connection = source.connection;
  SPILE_ASSIGN(const http::Url url, http::ParseUrl(connection.url));
  for (const http::Fields& fields : {connection.parameters, http::ParseQuery(url.query)}) {
    for (const auto& [key, value] : fields) {
      if (key == "sap-client") return url.origin + " " + value;
    }
  }
  return url.origin;
}

/// The project's tables that follow changes, by system. One that cannot be resolved is left out,
/// since it cannot run here either.
std::map<std::string, std::vector<TableJob>> Subscribers(Workspace& workspace) {
  std::map<std::string, std::vector<TableJob>> subscribers;
  const project::Project& project = workspace.project();
  for (const TableName& table : project.Tables()) {
    if (!ChooseStrategy(project.Table(table).value_or(TableSettings())).subscribes) continue;
    auto job = workspace.Job(table);
    const auto system = SystemOf(project, table);
    if (job && system) subscribers[*system].push_back(*std::move(job));
  }
  return subscribers;
}

/// Why a table cannot run, and what has led to that.
struct Block {
  Error error;
  std::shared_ptr<Trace> trace;  ///< May be null.
};
using Blocks = std::map<TableName, Block>;

/// The jobs of the copied tables. If a vault fails to give a table's secret, only that table fails.
Result<std::vector<TableJob>> JobsToRun(Workspace& workspace, const Selection& selection,
                                        Blocks& blocks) {
  auto all = JobsOf(workspace, selection);
  if (all || all.error().kind != ErrorKind::kUnavailable) return all;
  std::vector<TableJob> jobs;
  for (const TableName& table : selection.copied) {
    const auto job = workspace.Job(table);
    if (!job && job.error().kind != ErrorKind::kUnavailable) return std::unexpected(job.error());
    if (!job) blocks.emplace(table, job.error());
    jobs.push_back(job.value_or(
        TableJob{.settings = {.name = table}, .state_folder = workspace.PrepareState()}));
  }
  return jobs;
}

/// Fails if one of `jobs` shares its subscription with any other table of the project. Blocks the
/// tables whose own could not be learnt.
Status CheckSubscriptions(Workspace& workspace, const std::vector<TableJob>& jobs,
                          Observer& observer, const std::stop_token& stop, Blocks& blocks) {
  std::set<TableName> running;
  for (const TableJob& job : jobs) {
    if (ChooseStrategy(job.settings).subscribes) running.insert(job.settings.name);
  }
  if (running.empty()) return {};
  const auto runs = [&](const TableJob& job) { return running.contains(job.settings.name); };
  for (const auto& [system, subscribers] : Subscribers(workspace)) {
    if (subscribers.size() < 2 || std::ranges::none_of(subscribers, runs)) continue;
    std::map<std::string, const TableJob*> holders;
    for (const TableJob& job : subscribers) {
      const TableName& name = job.settings.name;
      const auto trace =
          std::make_shared<Trace>(name.ToString(), Context{stop, &observer.Begin(name)});
      const auto object = job.source->Open(job.settings.object, trace->context());
      observer.End(name, {});
      if (!object) blocks.try_emplace(name, Diagnosed(object.error(), *trace), trace);
      if (!object || (*object)->description().subscription.empty()) continue;
      const auto [holder, fresh] = holders.emplace((*object)->description().subscription, &job);
      if (fresh || !(runs(job) || runs(*holder->second))) continue;
      return Fail(ErrorKind::kUsage,
                  "{} and {} both follow changes through one subscription, so each would take "
                  "changes from the other; keep `mode: changes` on one, or give one another user",
                  holder->second->settings.name.ToString(), name.ToString());
    }
  }
  return {};
}

/// Copies the selected tables and builds on them, and adds each to `outcomes`. Returns what
/// `BuildModels` does.
Result<std::set<TableName>> CopyAndBuild(Workspace& workspace, const Selection& selection,
                                         const RunOptions& options, Observer& observer,
                                         const std::stop_token& stop, const Copier& copy,
                                         Outcomes<SyncReport>& outcomes) {
  Blocks blocked;
  SPILE_ASSIGN(const std::vector<TableJob> jobs, JobsToRun(workspace, selection, blocked));
  SPILE_TRY(CheckSubscriptions(workspace, jobs, observer, stop, blocked));
  const std::vector<TableName> models = project::ModelTables(workspace.project());
  const auto sync = [&](const TableJob& job, const Context& context) {
    HistoryEntry entry(job.state_folder, job.settings.name, workspace.served(), options.full);
    const auto block = blocked.find(job.settings.name);
    const Status ready = block == blocked.end() ? ForgetUnmaskedMessages(job, models)
                                                : std::unexpected(block->second.error);
    auto report = ready.and_then([&] { return copy(job, options, context); });
    Context traced = context;
    if (block != blocked.end() && block->second.trace) traced.trace = block->second.trace.get();
    entry.FinishRun(report, traced);
    if (report) MaintainIfDue(job, report->version, context);
    return report;
  };
  outcomes.append_range(ForEachTable<SyncReport>(jobs, observer, stop, sync));
  return BuildModels(workspace, selection, options, observer, stop, outcomes);
}

/// Those of `tables` that a run may read a second time unasked.
Selection Rereadable(Workspace& workspace, const std::set<TableName>& tables) {
  Selection selection;
  for (const TableName& table : tables) {
    const auto job = workspace.LocalJob(table);
    const auto state = job.and_then([](const TableJob& local) { return ShowPosition(local, {}); });
    if (!state || state->costs_quota || job->settings.write == Write::kAppend) continue;
    selection.copied.push_back(table);
    selection.job_selectors.push_back(table.ToString());
  }
  return selection;
}

/// Gives each table one outcome for both turns of a run.
void AddSecondTurn(Outcomes<SyncReport>& outcomes, const Outcomes<SyncReport>& second) {
  for (const Outcome<SyncReport>& later : second) {
    const auto first = std::ranges::find(outcomes, later.table, &Outcome<SyncReport>::table);
    if (first == outcomes.end()) {
      outcomes.push_back(later);
    } else if (first->result && later.result) {
      if (first->result->how == kUnchanged) first->result->how = later.result->how;
      first->result->Add(*later.result);
      first->duration += later.duration;
    } else {
      *first = later;
    }
  }
}

}  // namespace

Result<Outcomes<SyncReport>> Run(Workspace& workspace, const Names& selectors,
                                 const RunOptions& options, Observer& observer,
                                 const std::stop_token& stop, const Copier& copy) {
  SPILE_ASSIGN(const Selection selection, SelectTables(workspace.project(), selectors));
  Outcomes<SyncReport> outcomes;
  SPILE_ASSIGN(const std::set<TableName> doubted,
               CopyAndBuild(workspace, selection, options, observer, stop, copy, outcomes));
  const Selection again = Rereadable(workspace, doubted);
  if (again.copied.empty() || stop.stop_requested()) return outcomes;

  // A second turn tells a reconciliation's differences from postings between two copies. What
  // needs a copy that has failed stays unbuilt.
  Outcomes<SyncReport> second = outcomes;
  std::erase_if(second, [&](const Outcome<SyncReport>& outcome) {
    return outcome.result || IsModelTable(workspace.project(), outcome.table);
  });
  workspace.ForgetChangeLogs();
  SPILE_TRY(CopyAndBuild(workspace, again, {.allow_mass_delete = options.allow_mass_delete},
                         observer, stop, SyncTable, second));
  AddSecondTurn(outcomes, second);
  return outcomes;
}

Result<Outcomes<SyncPreview>> DryRun(Workspace& workspace, const Names& selectors,
                                     const RunOptions& options, Observer& observer,
                                     const std::stop_token& stop) {
  SPILE_ASSIGN(const Selection selection, SelectTables(workspace.project(), selectors));
  Blocks blocked;
  SPILE_ASSIGN(const std::vector<TableJob> jobs, JobsToRun(workspace, selection, blocked));
  SPILE_TRY(CheckSubscriptions(workspace, jobs, observer, stop, blocked));
  const Forecaster forecaster(workspace.project().StateFolder(), jobs);
  const auto preview = [&](const TableJob& job, const Context& context) {
    const auto block = blocked.find(job.settings.name);
    auto found = block == blocked.end() ? PreviewSync(job, options, context)
                                        : std::unexpected(block->second.error);
    if (found && !found->cost) found->forecast = forecaster.Of(job, *found, context.trace->Cost());
    return found;
  };
  auto outcomes = ForEachTable<SyncPreview>(jobs, observer, stop, preview);
  PreviewBuilds(workspace, selection, options, observer, stop, outcomes);
  return outcomes;
}

Result<Outcomes<Verification>> Verify(Workspace& workspace, const Names& selectors,
                                      const VerifyOptions& options, Observer& observer,
                                      const std::stop_token& stop) {
  SPILE_ASSIGN(const std::vector<TableJob> jobs, workspace.Jobs(selectors));
  const auto verify = [&](const TableJob& job, const Context& context) {
    return VerifyAndRecord(job, options, workspace.served(), context);
  };
  return ForEachTable<Verification>(jobs, observer, stop, verify);
}

Result<Outcomes<Maintenance>> Maintain(Workspace& workspace, const Names& selectors,
                                       const MaintainOptions& options, Observer& observer,
                                       const std::stop_token& stop) {
  SPILE_ASSIGN(const Selection selection, SelectTables(workspace.project(), selectors));
  std::vector<TableJob> jobs;
  for (const TableName& table : selection.copied) {
    SPILE_ASSIGN(jobs.emplace_back(), workspace.LocalJob(table));
  }
  for (const TableName& table : selection.modelled) {
    SPILE_ASSIGN(jobs.emplace_back(), ModelJob(workspace, table));
  }
  workspace.PrepareState();
  const auto maintain = [&](const TableJob& job, const Context& context) {
    return MaintainTable(job, options, context);
  };
  return ForEachTable<Maintenance>(jobs, observer, stop, maintain);
}

}  // namespace spile::app
