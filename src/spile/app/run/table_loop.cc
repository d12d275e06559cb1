#include "spile/app/run/table_loop.h"

#include <algorithm>
#include <set>

namespace spile::app {

Result<std::vector<TableJob>> JobsOf(Workspace& workspace, const Selection& selection) {
  if (selection.copied.empty() && !selection.modelled.empty()) return std::vector<TableJob>();
  return workspace.Jobs(selection.job_selectors);
}

size_t TablesAtOnce(const std::vector<TableJob>& jobs) {
  constexpr size_t kMax = 8;
  std::set<const Source*> sources;
  size_t connections = 0;
  for (const TableJob& job : jobs) {
    if (job.source && sources.insert(job.source.get()).second) {
      connections += job.source->Connections();
    }
  }
  return std::clamp<size_t>(connections, 1, kMax);
}

}  // namespace spile::app
