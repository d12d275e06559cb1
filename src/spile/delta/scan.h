#pragma once

#include <string>
#include <vector>

#include "spile/core/condition.h"
#include "spile/delta/new_files.h"
#include "spile/delta/snapshot.h"
#include "spile/sql/database.h"

namespace spile::delta {

// The next three leave out the files whose statistics show that they hold no row of interest.

/// `where` is bound to the table's schema.
DataFiles FilesThatMayMatch(const Snapshot& table, const Condition& where);

/// For the keys in `parts`. `key` has the table's types.
Result<DataFiles> FilesThatMayHold(const DataFiles& files, const Columns& key, Storage& storage,
                                   const std::vector<Part>& parts, const Context& context);

/// For the keys in the relation `keys`, whose types may be wider than the table's.
Result<DataFiles> FilesThatMayHold(const DataFiles& files, const Columns& key,
                                   const std::string& keys, sql::Database& database,
                                   const Context& context);

/// A parenthesised SELECT, valid in `database`, of the live rows of `files`. It has the columns
/// in `wanted`, or all if none are named, then `_spile_file` (an index into `files`) and
/// `_spile_row`. From an object store, little more than those columns is fetched.
Result<std::string> ScanFiles(const Snapshot& table, const std::vector<DataFile>& files,
                              const Names& wanted, sql::Database& database, const Context& context);

}  // namespace spile::delta
