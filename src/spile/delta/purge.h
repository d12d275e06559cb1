#pragma once

#include <memory>

#include "spile/delta/new_files.h"
#include "spile/delta/snapshot.h"

namespace spile::delta {

/// Replaces each file that has a deletion vector by one without the rows that this hides.
Result<Actions> RewriteWithoutHiddenRows(const Snapshot& table, NewFiles& target,
                                         const Context& context);

/// Leaves nothing in the folder `storage` but a new version of the table, with the same rows and
/// position. Older commits, checkpoints and positions go, and every file of rows that neither it
/// nor a tag needs. It may be stopped at any moment, and repeated.
Status Purge(const std::shared_ptr<Storage>& storage, const Context& context);

}  // namespace spile::delta
