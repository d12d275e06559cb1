#pragma once

#include <string>
#include <vector>

#include "spile/app/workspace.h"
#include "spile/model/definition.h"

namespace spile::app {

/// A template's file, read.
struct TemplateFile {
  std::string file;         ///< Empty for one that is built in.
  model::Definition model;  ///< Has the template's name, and reads SAP tables by theirs.
  std::string job;          ///< The name for a job that copies them.
  project::Node copy;       ///< That job's `tables`.
};

Result<std::vector<TemplateFile>> ReadTemplates(const project::Project& project);

}  // namespace spile::app
