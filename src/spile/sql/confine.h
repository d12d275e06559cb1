#pragma once

#include "spile/sql/database.h"
#include "spile/sql/parse.h"

// For SQL that may see only what it is given. Use both: neither is enough alone, and neither bounds
// time or memory.
namespace spile::sql {

/// Refuses table functions, but for the few that only reshape their arguments.
Status RequireOnlyTables(const QueryInputs& inputs);

/// The statements of `Confine`.
Names Confinement(const Names& folders);

/// From now on `database` opens no file outside `folders`, other than to spill.
Status Confine(Database& database, const Names& folders, const Context& context);

}  // namespace spile::sql
