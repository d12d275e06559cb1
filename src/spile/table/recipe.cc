#include "spile/table/recipe.h"

#include <algorithm>

#include <arrow/type.h>

namespace spile {
namespace {

bool IsFilterableTime(const Column& column) {
  const arrow::Type::type id = column.type->id();
  return column.filterable && !column.change_marker &&
         (id == arrow::Type::DATE32 || id == arrow::Type::TIMESTAMP ||
          (id == arrow::Type::STRING && column.source_type.starts_with("DATS")));
}

/// Drops the dates that the object lacks, and the times of day that it lacks from the others.
void KeepUsable(std::vector<Watermark>& dates, const Description& object) {
  std::erase_if(dates, [&](const Watermark& date) {
    const auto column = FindColumn(object.columns, date.column);
    return !column || !IsFilterableTime(**column);
  });
  for (Watermark& date : dates) {
    const auto time = FindColumn(object.columns, date.time);
    if (!time || (*time)->type->id() != arrow::Type::STRING) date.time.clear();
  }
}

/// The column whose whole name is the earliest of `names`. A name such as `PriceChangeDate` may
/// date something else than the row.
std::vector<Watermark> FirstNamed(const Description& object, const Names& names) {
  for (const std::string& name : names) {
    for (const Column& column : object.columns) {
      if (ReplaceAll(Lower(column.name), "_", "") == name && IsFilterableTime(column)) {
        return {{.column = column.name}};
      }
    }
  }
  return {};
}

Recipe DeriveRecipe(const Description& object) {
  Recipe recipe{
      .created = FirstNamed(object, {"creationdatetime", "createdat", "creationon", "createdon",
                                     "creationdate", "creationtimestamp"}),
      .changed = FirstNamed(
          object, {"entitylastchangedon", "lastchangedatetime", "lastchangedat", "lastchangedon",
                   "lastchangedtimestamp", "lastmodifiedat", "lastmodifieddatetime", "modifiedat",
                   "changedat", "updatedat", "lastchangedate", "lastchangeddate", "changedon"})};
  // An item has no date of its own, so its header's must do. The topmost header comes first.
  if (recipe.changed.empty() && !object.parents.empty()) recipe.parents = {object.parents.front()};
  return recipe;
}

}  // namespace

Recipe RecipeFor(const Description& object, const Recipes* recipes) {
  if (recipes == nullptr || !recipes->contains(Lower(object.name))) return DeriveRecipe(object);
  Recipe recipe = recipes->at(Lower(object.name));
  const auto has = [&](const Names& names) {
    return SelectColumns(object.columns, names).has_value();
  };
  KeepUsable(recipe.created, object);
  KeepUsable(recipe.changed, object);
  std::erase_if(recipe.parents, [&](const ParentLink& parent) { return !has(parent.columns); });
  Names cut = recipe.change_key;
  std::erase_if(cut, [](const std::string& part) { return ParseInteger(part).has_value(); });
  if (!has(cut)) recipe.change_class.clear();
  const auto has_one = [&](const std::string& name) { return has({name}); };
  const auto& items = recipe.open_items;
  if (items && !(has(items->item) && std::ranges::any_of(items->columns, has_one))) {
    recipe.open_items.reset();
  }
  return recipe;
}

DeleteLimit MaxDeleteOf(const TableSettings& settings, const Description& object) {
  if (settings.max_delete) return *settings.max_delete;
  DeleteLimit limit = RecipeFor(object, settings.recipes.get()).max_delete.value_or(DeleteLimit());
  limit.may_empty = false;
  return limit;
}

}  // namespace spile
