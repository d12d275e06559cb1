#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "spile/model/definition.h"
#include "spile/project/project.h"

// docs/reference/templates.md explains the keys of a template's file.
namespace spile::app {

/// One of SAP's tables that has a text for each code.
struct TextTable {
  std::string table;
  Names codes;  ///< The fields that hold such a code, in any table.
  std::string key;
  std::string text;
  std::string language;  ///< The field with the text's language, if there is one.
};

struct ModelTemplate {
  std::string name;
  model::Definition model;  ///< Reads SAP tables by their own names.
  std::string job;          ///< The name for a job that copies them.
  project::Node copy;       ///< That job's `tables`.

  /// The tables that a system may lack. Only a template that has this list asks the system.
  std::optional<Names> optional;

  model::Parameters defaults;

  /// By parameter: each value, with a table that has rows only in such a system. The first counts.
  std::map<std::string, std::vector<std::pair<std::string, std::string>>> variants;

  std::vector<TextTable> texts;  ///< If there are any, the model's tables are twins of copies.
  project::Node written;
};

/// Those built in, and the project's `templates/*.yaml`, which win.
Result<std::vector<ModelTemplate>> ReadTemplates(const project::Project& project);

/// Gives `model` and `copy` the variants for these values of all parameters.
Result<ModelTemplate> WithValues(ModelTemplate chosen, const model::Parameters& values);

}  // namespace spile::app
