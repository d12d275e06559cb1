#pragma once

#include <string>
#include <vector>

#include "spile/project/project.h"

namespace spile::app {

/// A watermark that a user may choose by hand.
struct WatermarkOffer {
  std::string written;  ///< As in the project file.
  bool creation_only = false;
};

/// How spile recommends keeping an object current.
struct Advice {
  std::string mode;                        ///< As in the project file.
  Names how;                               ///< Sentences that say how changes are then found.
  std::vector<WatermarkOffer> watermarks;  ///< Those that only show creation come last.
};

/// Advises on an object of `source`, from its description and the project's recipes. `merges` says
/// whether the destination can merge. Contacts no system.
Result<Advice> Advise(const project::Project& project, const std::string& source,
                      const Description& object, bool merges = true);

}  // namespace spile::app
