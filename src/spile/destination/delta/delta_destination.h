#pragma once

#include <memory>
#include <string>

#include "spile/destination/destination.h"
#include "spile/destination/project_site.h"

namespace spile::delta {

struct Settings {
  Store store;  ///< A table lies at `JOB/TABLE` in it.

  static settings::KeyList Keys() { return StoreKeys(); }
  void Finish(const settings::MapReader& map, const ProjectSite& site) {
    store = site.ReadOwnStore(map);
  }
};

Result<std::shared_ptr<Destination>> MakeDestination(const Settings& settings);

/// A lake whose root is `storage`.
std::shared_ptr<Destination> MakeDestination(std::shared_ptr<Storage> storage);

}  // namespace spile::delta
