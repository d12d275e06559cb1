#pragma once

#include <memory>

#include "spile/destination/database/engine.h"
#include "spile/sql/adbc.h"

namespace spile::adbc {

struct SessionSettings {
  Names first_statements;
  sql::DriverOptions ingest_options;  ///< Besides the table's name and the mode.
  std::shared_ptr<void> guard;        ///< Lives until the connection has been closed.
};

Result<std::unique_ptr<database::Session>> OpenSession(
    std::unique_ptr<sql::DriverConnection> connection, const SessionSettings& settings,
    const Context& context);

}  // namespace spile::adbc
