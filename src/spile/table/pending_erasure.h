#pragma once

#include <optional>
#include <string>

#include "spile/table/table_settings.h"

// An erasure marks the tables that it is changing, in the state folder. The marks outlast a kill.
namespace spile {

/// Marks `table` for the erasure from `erased`.
Status MarkForErasure(const std::string& state_folder, const TableName& table,
                      const TableName& erased);

Status UnmarkForErasure(const std::string& state_folder, const TableName& table);

/// Fails if `table` is marked, unless that is for the erasure from `allowed`.
Status CheckNoErasurePending(const std::string& state_folder, const TableName& table,
                             const std::optional<TableName>& allowed = {});

}  // namespace spile
