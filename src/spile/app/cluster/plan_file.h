#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spile/cluster/shared_stage.h"
#include "spile/project/document.h"
#include "spile/table/run_options.h"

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

}  // namespace spile::app
