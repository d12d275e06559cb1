#pragma once

#include <vector>

#include "spile/table/recipe.h"

namespace spile {

/// The watermarks that a table's `recipe` adds to its `settings`: all of them if the user gave
/// none, and those that show changes if the user's are known to show none.
std::vector<Watermark> AdvisedWatermarks(const TableSettings& settings, const Recipe& recipe);

/// Whether `column` only shows new rows.
bool OnlyShowsCreation(const Recipe& recipe, const std::string& column);

}  // namespace spile
