#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "spile/core/column_builder.h"
#include "spile/source/abap/table/dictionary.h"

namespace spile::abap {

/// Why a stored value became null.
enum class ValueError {
  kImpossible,  ///< No calendar has it.
  kDoesNotFit,  ///< The column's type cannot hold it unchanged.
  kAmbiguous,   ///< In a key: another stored value would give the same cell.
};

/// Appends one cell to `builder` for each stored value. Returns the bad ones, by their index.
std::vector<std::pair<int64_t, ValueError>> AppendValues(const Field& field, const Column& column,
                                                         bool in_key,
                                                         std::span<const std::string_view> values,
                                                         ColumnBuilder& builder);

}  // namespace spile::abap
