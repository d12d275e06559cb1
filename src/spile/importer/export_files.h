#pragma once

#include <string>
#include <vector>

#include "spile/core/error.h"

namespace spile::importer {

struct ExportFile {
  enum class Role {
    kNamed,     ///< By the user.
    kLoose,     ///< Nothing tells whether a factory runs it.
    kLive,      ///< Where a factory's git folder keeps its definitions.
    kLeftover,  ///< Beside the live ones: a backup, a saved template, or what was once published.
  };

  std::string path;
  Role role = Role::kNamed;
  bool stray = false;  ///< Outside the factory's own folders, so errors in it are ignored.
};

/// The file `path`, or all JSON files below that folder, in order. Partial ARM templates are
/// skipped, since a factory never removes the old ones.
Result<std::vector<ExportFile>> ListExport(const std::string& path);

}  // namespace spile::importer
