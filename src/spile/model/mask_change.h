#pragma once

#include "spile/model/build.h"

// A model's old versions hold the values that its inputs had before their masks changed.
namespace spile::model {

/// Notes in the `next` record whether the masks of an input have changed since the `last`.
void FollowMasks(const BuildRecord& last, BuildRecord& next);

/// Removes the past of a table that has just been built, and notes in its record that it is gone.
Result<Built> PurgeBuilt(const TableName& name, Destination& destination, Applied applied,
                         sql::Database& database, const Context& context);

}  // namespace spile::model
