#pragma once

#include "spile/destination/database/snapshot.h"
#include "spile/destination/destination.h"

namespace spile::database {

/// Statements that give a table a commit's shape. They alter it in place, so that views, grants,
/// indexes and columns of its users stay.
struct AlterPlan {
  Names before_rows;
  Names after_rows;
  Names after_commit;  ///< Where they would end the transaction, those that only tidy up.
};

/// Notes each name that had to be shortened.
Result<AlterPlan> PlanReshape(const Snapshot& snapshot, const Commit& commit,
                              const Context& context);

}  // namespace spile::database
