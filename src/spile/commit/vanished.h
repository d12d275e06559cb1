#pragma once

#include <cstdint>

#include "spile/commit/plan.h"

namespace spile {

/// Finds the stored rows that a load replaces with no row of its own, even if their key has since
/// been renamed, retyped or exchanged. Of several that answer to one loaded row, only the newest
/// version counts as replaced. Applies the guard, gives them to `sink`, and returns how many keys
/// have gone. `old` has the table's present types.
Result<int64_t> FindVanished(const Load& load, const Rows& old, const Rows& rows,
                             const VanishedSink& sink);

}  // namespace spile
