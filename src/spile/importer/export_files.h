#pragma once

#include <string>
#include <vector>

#include "spile/core/error.h"

namespace spile::importer {

struct ExportFile {
  enum class Standing {
    kNamed,     ///< By the user.
    kLoose,     ///< Nothing tells whether a factory runs it.
    kLive,      ///< Where a factory's git folder keeps its definitions.
    kLeftover,  ///< Beside the live ones: a backup, a saved template, or what was once published.
  };

  std::string path;
  Standing standing = Standing::kNamed;
  bool stray =
      false;  ///< In a folder that is no part of its factory, so a fault in it is no matter.
};

/// The file `path`, or the JSON files at any depth of that folder, in order. It omits the parts
/// into which a factory splits what it publishes, since it never removes one.
Result<std::vector<ExportFile>> ListExport(const std::string& path);

}  // namespace spile::importer
