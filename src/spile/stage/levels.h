#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

// Internal to this folder.
namespace spile {

/// The values of one Parquet column, with the levels that place them in their lists and structs.
struct Leaf {
  /// One for each element of the innermost list, or else for each row. May hold nulls.
  std::shared_ptr<arrow::Array> values;
  std::vector<int16_t> definitions;
  std::vector<int16_t> repetitions;  ///< Empty outside a list.
};

/// The leaves of a column, in the order of Parquet's schema. A plain column has one.
arrow::Result<std::vector<Leaf>> Shred(const arrow::Field& field,
                                       std::shared_ptr<arrow::Array> column);

}  // namespace spile
