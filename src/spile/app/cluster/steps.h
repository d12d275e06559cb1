#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spile/app/run/run.h"
#include "spile/cluster/shared_load.h"
#include "spile/project/document.h"

// A run in three steps, of which the second may go to many machines. As in run.h, each table has
// an outcome of its own.
namespace spile::app {

struct PlannedTable {
  TableName name;
  std::optional<Error> error;  ///< Why it could not be planned.

  /// The destination that stages its shared load. Empty if the commit is to read it alone.
  std::string staging;
  cluster::LoadId load = 0;

  /// The slices of each worker that shares the limits of its source, from the first worker on.
  std::vector<std::vector<int64_t>> slices;
};

/// What `plan` hands to `work` and `commit`. It holds no secret.
struct PlanFile {
  std::string assignment_id;  ///< Identifies this division of the slices and limits.
  std::string folder;
  std::string profile;
  project::Texts project;
  Names selectors;
  RunOptions options;
  std::vector<PlannedTable> tables;

  /// The number of workers that have slices.
  int64_t Workers() const;

  Status Save(const std::string& path) const;
  static Result<PlanFile> Read(const std::string& path);
};

struct PlanOptions {
  RunOptions run;
  std::optional<int64_t> workers;  ///< The most; by default, as many as the limits allow.
  std::string staging;             ///< A destination; by default, each table's own.
};

struct Planned {
  PlanFile file;
  Outcomes<cluster::SharedLoad> outcomes;
};

/// Logs on, plans each table's slices, and assigns them to workers.
Result<Planned> Plan(Workspace& workspace, const Names& selectors, const PlanOptions& options,
                     Observer& observer, const std::stop_token& stop);

/// Reads the slices of one worker, counted from 1, within its share of the limits. The plan's
/// folder need not exist, and no state is kept in it.
Result<Outcomes<cluster::WorkReport>> Work(const PlanFile& plan, int64_t worker, Observer& observer,
                                           const std::stop_token& stop);

/// Commits what the workers read, and does the rest of the run: other tables, models and history.
/// It goes by the project as it now stands in the plan's folder.
Result<Outcomes<SyncReport>> CommitPlan(const PlanFile& plan, Observer& observer,
                                        const std::stop_token& stop);

}  // namespace spile::app
