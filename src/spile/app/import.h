#pragma once

#include <string>

#include "spile/importer/import.h"

namespace spile::app {

struct Imported {
  std::string path;  ///< Of the new file; empty if nothing could be translated.
  std::string yaml;
  importer::Report report;
};

/// Writes `spile.yaml` into `folder` or, if that holds a project, a new file in its `spile.d`. No
/// file is changed, and none is added unless the project then loads. A dry run writes nothing.
Result<Imported> Import(const importer::Request& request, const std::string& folder, bool dry_run,
                        const Context& context);

}  // namespace spile::app
