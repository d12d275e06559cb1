#pragma once

#include "spile/project/project.h"

namespace spile::app {

/// The project's sources, destinations and jobs, fit to leave the machine: references stay as they
/// are written, while comments and the values of secrets are left out.
Result<project::Texts> RedactProject(const project::Project& project);

}  // namespace spile::app
