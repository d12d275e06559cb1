#pragma once

#include "spile/destination/database/snapshot.h"
#include "spile/destination/destination.h"

namespace spile::database {

/// Statements that give a table a commit's schema. They alter it in place, so that users' views,
/// grants, indexes and columns stay.
struct AlterPlan {
  Names before_rows;
  Names after_rows;
  Names after_commit;  ///< Clean-up statements that would end the transaction.
};

/// Notes each name that had to be shortened.
Result<AlterPlan> PlanAlter(const Snapshot& snapshot, const Commit& commit, const Context& context);

}  // namespace spile::database
