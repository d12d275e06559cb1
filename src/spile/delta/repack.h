#pragma once

#include <string>
#include <vector>

#include "spile/delta/rewrite.h"
#include "spile/delta/snapshot.h"

namespace spile::delta {

/// Moves the live rows of each group of files into a new file. The actions change no data.
Result<Actions> Repack(const Snapshot& table, const std::vector<Group>& groups, NewFiles& target,
                       const Context& context);

/// Changes whenever the table's rows or schema do, but not by `Repack`.
std::string RevisionOf(const Snapshot& table);

}  // namespace spile::delta
