#pragma once

#include <memory>
#include <string>

#include "spile/core/secret.h"
#include "spile/destination/database/settings.h"
#include "spile/destination/destination.h"

namespace spile::adbc {

struct DuckDbSettings {
  std::string path;
  std::string lock_folder;   ///< Where the project's threads and processes take turns at the file.
  std::string spill_folder;  ///< Takes what does not fit in memory.
  database::DatabaseSettings placement;
};

struct SnowflakeSettings {
  std::string driver = "adbc_driver_snowflake";  ///< A path, or a name on the library path.
  std::string account;
  std::string user;
  Secret password;
  std::string private_key_file;  ///< If given, it is used instead of `password`.
  Secret private_key_password;
  std::string database;
  std::string warehouse;  ///< Like `role`, the user's default if empty.
  std::string role;
  database::DatabaseSettings placement;
};

/// Holds the file open only while it reads or commits.
Result<std::shared_ptr<Destination>> MakeDestination(const DuckDbSettings& settings);

/// Reads the private key, but contacts nothing yet.
Result<std::shared_ptr<Destination>> MakeDestination(const SnowflakeSettings& settings);

}  // namespace spile::adbc
