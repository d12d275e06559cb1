#pragma once

#include <memory>

#include "spile/project/document.h"
#include "spile/table/recipe.h"

namespace spile::project {

/// The recipes for SAP's own tables, from `recipes/sap-tables.yaml`.
const Result<std::shared_ptr<const Recipes>>& SapRecipes();

/// Reads a map of recipes by their objects' names.
Result<Recipes> ReadRecipes(const Node& recipes, const std::string& folder);

/// The keys of a recipe.
settings::MapTypes RecipeTypes();

}  // namespace spile::project
