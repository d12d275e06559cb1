#pragma once

#include "spile/settings/map_reader.h"
#include "spile/storage/store.h"

namespace spile {

/// `path`, and the keys that say how its store is reached. `ReadStore` reads them.
settings::KeyList StoreKeys();

/// The caller refuses unknown keys, and sets `cache_folder`.
Store ReadStore(const settings::MapReader& map);

}  // namespace spile
