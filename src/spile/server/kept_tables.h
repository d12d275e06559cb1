#pragma once

#include "spile/worker/project_snapshot.h"

// Tables that a destination holds although no job or model writes them there any more. The console
// promised to keep them, and a namesake would overwrite them.
namespace spile::server {

struct KeptTable {
  TableName name;
  std::optional<std::string> destination;  ///< Nothing if only the history tells of it.
};

/// Asks the destinations, in a child process. If one does not answer, every table that the history
/// knows and the project lacks counts as kept.
Result<std::vector<KeptTable>> KeptTables(const worker::ProjectSnapshot& snapshot,
                                          const std::stop_token& stop);

/// Fails with `kData` if an edit of the job or model `name` would take over kept tables.
Status CheckTakesNoneOver(const worker::ProjectSnapshot& before,
                          const worker::ProjectSnapshot& after, const std::string& name,
                          const std::stop_token& stop);

}  // namespace spile::server
