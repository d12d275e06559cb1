#pragma once

#include <string>

#include "spile/commit/rows.h"

namespace spile {

/// Saves the rows of the relation `vanished`, which has the schema of `old`, in the table `name`,
/// unless a run that died has done so already. Its columns follow the names that `load` gives.
Status SaveVanished(const std::string& vanished, const Load& load, const Rows& old,
                    Destination& destination, const TableName& name);

}  // namespace spile
