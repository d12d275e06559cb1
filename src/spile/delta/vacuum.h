#pragma once

#include <vector>

#include "spile/delta/snapshot.h"

namespace spile::delta {

/// The table's data files, deletion vectors and positions that no version has needed for
/// `retention`, or for as long as the table itself asks if that is longer. What other programs keep
/// in its folder is never among them.
Result<std::vector<FileInfo>> UnusedFiles(const Snapshot& table, Micros retention,
                                          const Context& context);

}  // namespace spile::delta
