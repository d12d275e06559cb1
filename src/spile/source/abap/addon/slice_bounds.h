#pragma once

#include <cstdint>
#include <vector>

#include "spile/source/abap/addon/addon_client.h"
#include "spile/source/abap/table/reader.h"

namespace spile::abap {

/// Ascending keys that cut a scan of about `rows` rows into at most `wanted` slices of similar
/// size. They come from grouped counts where those cost less than reading every key.
Result<std::vector<StoredKey>> SliceBounds(AddonClient& addon, const Scan& scan, int64_t rows,
                                           int64_t wanted, const Context& context);

/// At most `most` ascending keys that lie `step` rows apart. SAP reads every key up to the last.
Result<std::vector<StoredKey>> BoundsByKeys(AddonClient& addon, const Scan& scan, int64_t step,
                                            int64_t most, const Context& context);

/// Completes the leading values of a key with initial ones.
StoredKey PadKey(StoredKey values, std::span<const Field* const> key);

}  // namespace spile::abap
