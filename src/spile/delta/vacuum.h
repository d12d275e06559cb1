#pragma once

#include <vector>

#include "spile/delta/snapshot.h"

namespace spile::delta {

// These list what may be removed from a table. The table's own retention wins if it is longer than
// `retention`. The `pinned` versions keep all that it takes to open, read and restore them.

/// The data files, deletion vectors and positions that no version has needed for `retention`. Other
/// programs' files are never listed.
Result<std::vector<FileInfo>> UnusedFiles(const Snapshot& table, Micros retention,
                                          const std::vector<Snapshot>& pinned,
                                          const Context& context);

/// The commits and checkpoints that a later checkpoint stands in for, and that are older than the
/// log's retention, which is never shorter than that of data. Remove them in this order.
Result<std::vector<FileInfo>> ExpiredLog(const Snapshot& table, Micros retention,
                                         const std::vector<Snapshot>& pinned,
                                         const Context& context);

}  // namespace spile::delta
