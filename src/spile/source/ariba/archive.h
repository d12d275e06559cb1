#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "spile/core/error.h"

namespace spile::ariba {

inline constexpr int64_t kMaxArchiveBytes = 1 << 30;

/// What a file of so many records may unzip to.
size_t MaxUnzippedBytes(int64_t records);

/// Yields the one file of a zip archive, piece by piece. Only success vouches for the pieces, since
/// the checksum comes last. Fails with `kTooLarge` or `kMalformed`.
Status Unzip(std::string_view archive, size_t most_bytes,
             const std::function<Status(std::string_view)>& sink);

}  // namespace spile::ariba
