#pragma once

#include "spile/sync/prepare.h"
#include "spile/table/drift.h"

namespace spile {

/// Compares the table's columns with the source's, and completes `run`: it may come to read
/// everything, or leave new columns out. Returns whether the table must be rebuilt. Fails if stored
/// values would be lost or mixed with values of another meaning, unless the user has agreed.
Result<bool> DecideShape(const Drift& drift, PreparedRun& run);

}  // namespace spile
