#include "spile/table/recipe.h"

#include <algorithm>

#include <arrow/type.h>

#include "spile/sql/parse.h"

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

/// The parts of an OBJECTID that are no numbers of characters to pass over.
Names ChangeKeyColumns(const Recipe& recipe) {
  Names columns = recipe.change_key;
  std::erase_if(columns, [](const std::string& part) { return ParseInteger(part).has_value(); });
  return columns;
}

Status CheckDates(const std::vector<Watermark>& dates, const Description& object) {
  for (const Watermark& date : dates) {
    SPILE_ASSIGN(const Column* column, FindColumn(object.columns, date.column));
    if (!IsFilterableTime(*column)) {
      return Fail(ErrorKind::kUsage, "{} is no date or timestamp that the source can filter by",
                  column->name);
    }
    if (date.time.empty()) continue;
    SPILE_ASSIGN(const Column* time, FindColumn(object.columns, date.time));
    if (time->type->id() != arrow::Type::STRING) {
      return Fail(ErrorKind::kUsage, "{} is no time of day", time->name);
    }
  }
  return {};
}

Status CheckColumns(const Recipe& recipe, const Description& object) {
  SPILE_TRY(CheckDates(recipe.created, object));
  SPILE_TRY(CheckDates(recipe.changed, object));
  Names named = ChangeKeyColumns(recipe);
  for (const ParentLink& parent : recipe.parents) named.append_range(parent.columns);
  if (const auto& items = recipe.open_items) {
    SPILE_ASSIGN(const Condition open, sql::ParseCondition(items->where));
    for (const Names& more : {items->item, items->columns, ColumnsOf(open)}) {
      named.append_range(more);
    }
  }
  SPILE_TRY(SelectColumns(object.columns, named));
  return {};
}

}  // namespace

Status CheckOwnRecipe(const Description& object, const Recipes* recipes) {
  if (recipes == nullptr || !recipes->contains(Lower(object.name))) return {};
  const Recipe& recipe = recipes->at(Lower(object.name));
  const Status checked = recipe.place.empty() ? Status() : CheckColumns(recipe, object);
  if (checked) return {};
  return WithContext(Format("the recipe for {} at {}", object.name, recipe.place), checked.error());
}

Recipe RecipeFor(const Description& object, const Recipes* recipes) {
  if (recipes == nullptr || !recipes->contains(Lower(object.name))) return DeriveRecipe(object);
  Recipe recipe = recipes->at(Lower(object.name));
  const auto has = [&](const Names& names) {
    return SelectColumns(object.columns, names).has_value();
  };
  KeepUsable(recipe.created, object);
  KeepUsable(recipe.changed, object);
  std::erase_if(recipe.parents, [&](const ParentLink& parent) { return !has(parent.columns); });
  if (!has(ChangeKeyColumns(recipe))) recipe.change_class.clear();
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
