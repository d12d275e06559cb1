#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spile/table/table_settings.h"

namespace spile {

/// A table that lists some of another's items, under the same column names.
struct ItemList {
  std::string table;  ///< May be the items' own.
  std::string where;  ///< May be empty.
  std::string
      cleared_on;  ///< If it lists cleared items: their date, of which only recent ones count.
};

/// How to find the items whose clearing or payment data SAP changed without dating it.
struct OpenItems {
  std::string where;  ///< Matches the open items of the table itself.
  std::vector<ItemList> lists;
  Names item;      ///< The columns that name an item, in the table and in each list.
  Names document;  ///< Those of them that name its document.
  Names columns;   ///< Those that change while an item is open, or when it is cleared.
};

/// How one of a source's tables changes.
struct Recipe {
  std::vector<Watermark> created;  ///< Dates that only show new rows.
  std::vector<Watermark> changed;
  std::vector<ParentLink> parents;
  std::string change_class;
  Names change_key;  ///< As in `Watermark`.
  std::optional<OpenItems> open_items;
  bool undated = false;         ///< Everyday changes escape all of the above.
  bool always_compare = false;  ///< Its rows come and go unseen, so every run compares them all.
  std::optional<DeleteLimit> max_delete;
  std::string archiving_object;  ///< As in ADMI_RUN.
  std::string place;             ///< In the project's files. Empty for spile's own.
};

/// The object's entry in `recipes`, which may be null, less the columns that it lacks or cannot be
/// filtered by. Without an entry, a recipe is derived from its metadata, and may be empty.
Recipe RecipeFor(const Description& object, const Recipes* recipes);

/// Fails if `RecipeFor` would leave out a part of the user's own recipe. Only spile's recipes are
/// meant for systems with different columns.
Status CheckOwnRecipe(const Description& object, const Recipes* recipes);

/// The user's limit, or else the recipe's, or else the default.
DeleteLimit MaxDeleteOf(const TableSettings& settings, const Description& object);

}  // namespace spile
