#pragma once

#include "spile/model/build.h"
#include "spile/model/query.h"

// A model's old versions hold the values that its inputs had before their masks changed.
namespace spile::model {

/// Returns whether the mask of a column that `query` reads has changed since the `last` build, and
/// notes that in the `next` record.
bool FollowMasks(const BuildRecord& last, const Query& query, BuildRecord& next);

/// Fails if `stored` has a past that the user must first agree to lose: tags, or a history's
/// versions.
Status CheckMayForget(Table& stored, const BuildOptions& options);

/// Removes the past of a table that has just been built, and notes in its record that it is gone.
Result<Built> PurgeBuilt(const TableName& name, Destination& destination, Applied applied,
                         sql::Database& database, const Context& context);

}  // namespace spile::model
