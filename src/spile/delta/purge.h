#pragma once

#include <memory>

#include "spile/core/context.h"
#include "spile/storage/storage.h"

namespace spile::delta {

/// Leaves nothing in the folder `storage` but a new version of the table, with the same rows and
/// position. Older commits, checkpoints and positions go, and every file of rows that is not live.
/// It may be stopped at any moment, and repeated.
Status Purge(const std::shared_ptr<Storage>& storage, const Context& context);

}  // namespace spile::delta
