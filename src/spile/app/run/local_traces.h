#pragma once

#include <string>
#include <vector>

#include "spile/core/error.h"
#include "spile/core/text.h"
#include "spile/table/table_settings.h"

namespace spile::app {

/// Removes what a state folder may hold of the rows of `tables`, which the caller has locked:
/// unfinished loads and comparisons, the last result of `verify`, error texts, undelivered alerts,
/// and what killed processes have spilled. Returns what is beyond reach, as `Table::Purge` does.
Result<Names> RemoveLocalTraces(const std::string& state_folder, const Names& tables);

/// If the job's table has other masks than when this was last called, removes the stored messages
/// that may quote its clear values: its own, and those of `models`.
Status ForgetUnmaskedMessages(const TableJob& job, const std::vector<TableName>& models);

}  // namespace spile::app
