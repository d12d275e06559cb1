#pragma once

#include <string>

#include "spile/destination/database/engine.h"

namespace spile::database {

/// Tests that tables can be kept in `schema`, or that such a schema can be created.
Status CheckSchema(Session& session, const Dialect& dialect, const std::string& schema,
                   const Context& context);

}  // namespace spile::database
