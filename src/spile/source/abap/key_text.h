#pragma once

#include <span>
#include <string>
#include <vector>

#include "spile/source/abap/table/reader.h"

namespace spile::abap {

/// Stored keys as they are written down, in a checkpoint or a slice. Empty if there are none.
std::string KeysToText(std::span<const StoredKey> keys);

/// Fails with `kRefused` unless each key has `width` values.
Result<std::vector<StoredKey>> KeysFromText(const std::string& text, size_t width);

}  // namespace spile::abap
