#pragma once

#include <functional>
#include <string>

#include "spile/storage/store_keys.h"

namespace spile {

/// What a destination's settings take from their project and its profile.
struct ProjectSite {
  /// Ends the names of a profile's own folders and schemas. Empty if the profile names the place.
  std::string suffix;

  std::string state_folder;
  std::string shared_state_folder;
  std::string cache_folder;
  std::function<Names()> jobs;  ///< Lists the jobs and models that write to the destination.

  Store ReadOwnStore(const settings::MapReader& destination) const {
    Store store = ReadStore(destination);
    store.path += suffix;
    store.cache_folder = cache_folder;
    return store;
  }
};

}  // namespace spile
