#pragma once

#include "spile/sync/prepare.h"

// A table in `mode: full` is read whole in each run, but only written if its rows have changed.
namespace spile {

/// Whether the run should take a checksum while it stages. A first load and `--full` write anyway.
bool MayKeepRows(const PreparedRun& run);

/// Whether the table holds just the staged rows, which have the checksum `staged`. Reads the table
/// unless its position tells.
Result<bool> HoldsSameRows(const PreparedRun& run, const Checksum& staged, sql::Database& database,
                           const Context& context);

/// Leaves the table's rows as they are, and drops the staged ones.
extern const WriteMode* const kKeepRows;

}  // namespace spile
