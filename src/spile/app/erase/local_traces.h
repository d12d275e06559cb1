#pragma once

#include <string>

#include "spile/core/error.h"
#include "spile/core/text.h"

namespace spile::app {

/// Removes what a state folder may hold of the rows of `tables`, which the caller has locked:
/// unfinished loads and comparisons, the last result of `verify`, error texts, undelivered alerts,
/// and what killed processes have spilled. Returns what is beyond reach, as `Table::Purge` does.
Result<Names> RemoveLocalTraces(const std::string& state_folder, const Names& tables);

}  // namespace spile::app
