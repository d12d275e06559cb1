#pragma once

#include <memory>

#include "spile/delta/snapshot.h"
#include "spile/destination/versioned_table.h"

// Internal to this folder.

namespace spile::delta {

/// `Table::Relation` of a snapshot.
Result<std::string> RelationOf(const Snapshot& table, const Scan& scan, sql::Database& database,
                               const Context& context);

/// `VersionedTable::At`, for the table whose latest version is `latest`.
Result<std::unique_ptr<Table>> OpenPast(const Snapshot& latest, const AsOf& as_of,
                                        const Context& context);

}  // namespace spile::delta
