#pragma once

#include <string>

#include "spile/core/text.h"

namespace spile::database {

/// How a project uses a database.
struct DatabaseSettings {
  std::string staging_folder;  ///< Local. Holds parts until they are committed.
  std::string schema_suffix;   ///< Follows the job's name in that of its schema.
  Names jobs;                  ///< Those that write here, whose schemas a check tries.
};

}  // namespace spile::database
