#pragma once

#include <vector>

#include "spile/delta/snapshot.h"

namespace spile::delta {

/// Whether `file` is there as it was committed, with its deletion vector.
Result<bool> IsIntact(Storage& storage, const DataFile& file);

/// The table's files that are not whole. In an object store, this takes one listing.
Result<std::vector<DataFile>> LostFiles(const Snapshot& table, const Context& context);

}  // namespace spile::delta
