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

/// Keeps the text of a table that was made from a sheet or from SAP's labels from being a `${...}`.
void EscapeForeignText(model::TableSpec& table);

struct FoundTables {
  std::string job;  ///< Empty if there is none.
  model::Bindings bindings;
};

/// The name in SAP of what a table copies.
std::string ObjectOf(const project::Project& project, const TableName& table);

/// Finds the job that copies most of the SAP tables `wanted`, unless one is `named`. Those that it
/// lacks may come from other jobs of its source. Unless `source` is empty, only its jobs count.
Result<FoundTables> FindTables(const project::Project& project, const Names& wanted,
                               const std::string& named, const std::string& source = "");

/// The one `named`, or else that of `job`. Empty where the project file may leave it out.
Result<std::string> ChooseDestination(const project::Project& project, const std::string& named,
                                      const std::string& job);

}  // namespace spile::app
