#pragma once

#include <string>

#include "spile/app/json.h"
#include "spile/app/workspace.h"

namespace spile::app {

/// A dbt properties file with a source for each job and model, from the tables as they are stored.
/// Notes and leaves out a table that was never written. Contacts no source.
Result<Json> DbtSources(Workspace& workspace, const Names& selectors, const Context& context);

std::string DbtYaml(const Json& sources);

}  // namespace spile::app
