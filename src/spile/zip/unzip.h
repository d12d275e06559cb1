#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "spile/core/error.h"

namespace spile {

/// Takes the content of one file, piece by piece.
using PieceSink = std::function<Status(std::string_view piece)>;

/// Streams each file of a zip archive to the sink that `open` gives for its name. A null sink skips
/// the file. Checksums come last, so trust the pieces only after success. Fails with `kMalformed`,
/// or with `kTooLarge` if the wanted files together unzip to more than `max_bytes`.
Status Unzip(std::string_view archive, int64_t max_bytes,
             const std::function<Result<PieceSink>(const std::string& name)>& open);

}  // namespace spile
