#pragma once

#include <string>

#include "spile/app/models/models.h"
#include "spile/model/binding.h"

// Placing a new model in a project, and writing its file.
namespace spile::app {

/// `spile.d/NAME.yaml`.
std::string OwnFile(const std::string& name);

/// The text of that file. `inputs` may be null.
std::string ModelFileText(const model::Definition& definition, const project::Node* inputs);

struct FoundTables {
  std::string job;  ///< Empty if there is none.
  model::Bindings bindings;
};

/// Finds the job that copies most of the SAP tables `wanted`, unless one is `named`. Those that it
/// lacks may come from other jobs of its source.
Result<FoundTables> FindTables(const project::Project& project, const Names& wanted,
                               const std::string& named);

/// The one `named`, or else that of `job`. Empty where the project file may leave it out.
Result<std::string> ChooseDestination(const project::Project& project, const std::string& named,
                                      const std::string& job);

}  // namespace spile::app
