#pragma once

#include "spile/destination/database/snapshot.h"
#include "spile/destination/database/staged.h"
#include "spile/destination/destination.h"

namespace spile::database {

// To SQL, -0.0 equals 0.0. These keep a product from storing one for the other.

/// Statements that precede the merge of `staged`, so that it cannot skip a zero.
Names PrepareZeros(const Snapshot& snapshot, const Commit& commit, const Staged& staged);

/// Fails with `kData`, naming column and key, if the rows in the open transaction have a -0.0 that
/// the product cannot store.
Status CheckZeros(const Snapshot& snapshot, const Commit& commit, Session& session,
                  const Context& context);

}  // namespace spile::database
