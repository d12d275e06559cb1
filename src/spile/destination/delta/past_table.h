#pragma once

#include <memory>

#include "spile/delta/file_search.h"
#include "spile/delta/snapshot.h"
#include "spile/destination/versioned_table.h"

// Internal to this folder.

namespace spile::delta {

/// `Table::Relation` of a snapshot.
Result<std::string> RelationOf(const Snapshot& table, const Scan& scan, FileSearch& search,
                               sql::Database& database, const Context& context);

/// `VersionedTable::Since`, for the table whose latest version is `latest`.
Result<ChangedFiles> FilesChangedSince(const Snapshot& latest, int64_t version,
                                       const Names& columns, sql::Database& database,
                                       const Context& context);

/// `VersionedTable::At`, likewise.
Result<std::unique_ptr<Table>> OpenPast(const Snapshot& latest, const AsOf& as_of,
                                        const Context& context);

}  // namespace spile::delta
