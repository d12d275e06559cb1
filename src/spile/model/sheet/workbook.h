#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "spile/core/error.h"
#include "spile/core/text.h"

namespace spile::model {

/// Cells beyond so many columns are ignored.
inline constexpr size_t kSheetWidth = 64;

/// Rows of cells, by their numbers. Blank rows are missing, and blank cells at the end of a row.
/// The value of merged cells stands in each of their rows.
using Grid = std::map<int64_t, Names>;

/// The text of each worksheet of an xlsx file. Fails with `kUsage`, in words that follow its name.
Result<std::vector<Grid>> ReadWorkbook(const std::string& path);

}  // namespace spile::model
