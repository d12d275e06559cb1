#pragma once

#include <string>

#include "spile/destination/destination.h"

namespace spile::database {

/// Names the commit's row that takes most room once long values are stored apart from it: by its
/// key, or without one by its first column.
Result<std::string> WidestRow(const Commit& commit, Storage& staging);

}  // namespace spile::database
