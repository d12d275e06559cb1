#pragma once

#include <vector>

#include "spile/delta/snapshot.h"

namespace spile::delta {

/// The data files, deletion vectors and positions that no version has needed for `retention`. The
/// table's own retention wins if it is longer. Other programs' files are never listed.
Result<std::vector<FileInfo>> UnusedFiles(const Snapshot& table, Micros retention,
                                          const Context& context);

}  // namespace spile::delta
