#pragma once

#include <memory>

#include "spile/destination/database/engine.h"
#include "spile/destination/database/settings.h"
#include "spile/destination/destination.h"

namespace spile::database {

/// Tables in a SQL database: `JOB.TABLE` is the table TABLE in the schema JOB.
std::shared_ptr<Destination> MakeDestination(std::shared_ptr<Engine> engine,
                                             DatabaseSettings placement);

}  // namespace spile::database
