#include <algorithm>
#include <map>

#include "spile/app/cluster/steps.h"

namespace spile::app {

Result<Outcomes<SyncReport>> CommitPlan(const PlanFile& plan, Observer& observer,
                                        const std::stop_token& stop) {
  SPILE_ASSIGN(auto project, project::Project::Load(plan.folder, plan.profile));
  Workspace workspace(std::move(project));
  std::map<std::string, std::shared_ptr<Destination>> hosts;
  for (const PlannedTable& table : plan.tables) {
    if (table.staging.empty()) continue;
    SPILE_ASSIGN(hosts[table.staging], workspace.OpenDestination(table.staging));
  }
  const Copier commit = [&](const TableJob& job, const RunOptions& options,
                            const Context& context) -> Result<SyncReport> {
    const auto table = std::ranges::find(plan.tables, job.settings.name, &PlannedTable::name);
    if (table == plan.tables.end()) {
      return Fail(ErrorKind::kData, "this table is not in the plan. Run `spile plan` again");
    }
    if (table->error) return WithContext("it could not be planned", *table->error);
    if (table->staging.empty()) return SyncTable(job, options, context);
    return cluster::CommitShared(job, options, *hosts.at(table->staging), table->load, context);
  };
  return Run(workspace, plan.selectors, plan.options, observer, stop, commit);
}

}  // namespace spile::app
