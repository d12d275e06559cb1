#pragma once

#include <memory>
#include <string>

#include "spile/http/client.h"
#include "spile/source/odata/metadata.h"
#include "spile/source/odata/odata_source.h"
#include "spile/source/odata/scan.h"

namespace spile::odata {

struct Service {
  std::string name;  ///< As the user wrote it; empty if the source's URL names the service.
  std::string path;  ///< Encoded, ending in `/`.
  std::shared_ptr<const Metadata> metadata;
};

/// Finds `object.name` in `service`, and lays the user's settings over what the metadata says.
Result<std::unique_ptr<const BoundResource>> BindResource(std::shared_ptr<http::Client> client,
                                                          const Settings& settings,
                                                          const Service& service,
                                                          const ObjectSettings& object);

/// Opens what `BindResource` finds.
Result<std::shared_ptr<SourceObject>> OpenObject(std::shared_ptr<http::Client> client,
                                                 const Settings& settings, Service service,
                                                 const ObjectSettings& object);

}  // namespace spile::odata
