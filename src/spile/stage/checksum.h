#pragma once

#include <cstdint>
#include <vector>

#include <arrow/type_fwd.h>
#include <nlohmann/json_fwd.hpp>

namespace spile {

/// 64 bits for each row, of all its cells in the order of the columns. They depend on neither the
/// batch that holds a row nor its encoding. They are stored, so a change costs each table a
/// rewrite.
std::vector<uint64_t> RowHashes(const arrow::RecordBatch& rows);

/// Tells some rows from others of the same schema, in whatever order they come.
struct Checksum {
  int64_t rows = 0;
  uint64_t sum = 0;  ///< Of their `RowHashes`.

  void Add(const arrow::RecordBatch& batch);

  bool operator==(const Checksum&) const = default;
};

// NOLINTBEGIN(readability-identifier-naming): the JSON library looks for these names.
void to_json(nlohmann::json& json, const Checksum& checksum);
void from_json(const nlohmann::json& json, Checksum& checksum);
// NOLINTEND(readability-identifier-naming)

}  // namespace spile
