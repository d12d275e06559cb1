#pragma once

#include <cstdint>

#include "spile/commit/write_mode.h"

namespace spile {

/// Finds the stored rows that a load replaces with no row of its own, even if their key has since
/// been renamed, retyped or exchanged. Of several that answer to one loaded row, only the newest
/// version counts as replaced. Describes them in `vanished`, whose schema must be the stored one,
/// and returns how many keys have gone.
Result<int64_t> FindVanished(const Load& load, const Rows& rows, Vanished& vanished);

}  // namespace spile
