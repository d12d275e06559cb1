#pragma once

#include <string>

#include "spile/core/secret.h"
#include "spile/destination/database/settings.h"

namespace spile::postgres {

struct Settings {
  std::string host;  ///< One name or address, or the folder of a Unix socket.
  int port = 5432;
  std::string database;
  std::string user;
  Secret password;
  std::string sslmode;  ///< libpq's. If empty, "prefer" on this machine and else "verify-full".
  std::string ca_file;  ///< If empty, the system's certificates.
  database::DatabaseSettings placement;
};

}  // namespace spile::postgres
