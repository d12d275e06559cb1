#pragma once

#include "spile/copy/drift.h"
#include "spile/copy/intent.h"

namespace spile {

/// Compares the table's columns with the source's, and completes `intent`: it may come to read
/// everything, rebuild the table, or leave new columns out. Fails if stored values would be lost or
/// mixed with values of another meaning, unless the user has agreed to a way round that.
Status DecideShape(const TableJob& job, const RunOptions& options, const Drift& drift,
                   Intent& intent);

}  // namespace spile
