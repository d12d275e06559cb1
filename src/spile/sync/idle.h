#pragma once

#include <optional>

#include "spile/sync/steps.h"

// A run reads its newest rows again, because of the overlap. The position keeps their checksum, so
// that the next run can see in a few requests that the table is still current.
namespace spile {

/// The checksum of the rows that the next run is going to read again, as this run stores them.
/// Nothing if they are many, or if the next run could not use it.
Result<std::optional<Checksum>> ChecksumOfRecentRows(const PreparedRun& run,
                                                     const LoadState& state);

/// Whether a run that has reached `coverage` would find nothing to do: no comparison is due, the
/// recent rows and the count are as they were, and the source has not gone back. Writes nothing.
Result<bool> IsIdle(const PreparedRun& run, const Coverage& coverage, const Context& context);

}  // namespace spile
