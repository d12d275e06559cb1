#include "spile/stage/checksum.h"

#include <array>
#include <numeric>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <nlohmann/json.hpp>

#define XXH_INLINE_ALL
#include <arrow/vendored/xxhash.h>

namespace spile {
namespace {

using CellHashes = std::vector<uint64_t>;

constexpr uint64_t kHashOfNull = 0x9e3779b97f4a7c15;

/// The hash of a sequence that goes on with `next`.
uint64_t Chain(uint64_t sequence, uint64_t next) {
  const std::array both = {sequence, next};
  return XXH3_64bits(both.data(), sizeof both);
}

/// `hash` is called for the cells that are not null.
template <typename Hash>
CellHashes HashEach(const arrow::Array& array, const Hash& hash) {
  CellHashes hashes(array.length(), kHashOfNull);
  const bool has_nulls = array.null_count() > 0;
  for (int64_t row = 0; row < array.length(); ++row) {
    if (!has_nulls || array.IsValid(row)) hashes[row] = hash(row);
  }
  return hashes;
}

CellHashes HashColumns(const arrow::ArrayVector& columns, int64_t rows);

CellHashes HashCells(const arrow::Array& array) {
  switch (array.type_id()) {
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return HashEach(array, [&](int64_t row) {
        const std::string_view bytes = static_cast<const arrow::BinaryArray&>(array).GetView(row);
        return XXH3_64bits(bytes.data(), bytes.size());
      });
    case arrow::Type::BOOL:
      return HashEach(array, [&](int64_t row) -> uint64_t {
        return static_cast<const arrow::BooleanArray&>(array).Value(row) ? 1 : 0;
      });
    case arrow::Type::DICTIONARY: {
      const auto& codes = static_cast<const arrow::DictionaryArray&>(array);
      const CellHashes values = HashCells(*codes.dictionary());
      return HashEach(array, [&](int64_t row) { return values[codes.GetValueIndex(row)]; });
    }
    case arrow::Type::STRUCT: {
      const CellHashes members =
          HashColumns(static_cast<const arrow::StructArray&>(array).fields(), array.length());
      return HashEach(array, [&](int64_t row) { return members[row]; });
    }
    case arrow::Type::LIST:
    case arrow::Type::MAP: {
      const auto& lists = static_cast<const arrow::ListArray&>(array);
      const CellHashes elements = HashCells(*lists.values());
      return HashEach(array, [&](int64_t row) {
        const auto first = elements.begin() + lists.value_offset(row);
        return std::accumulate(first, first + lists.value_length(row), uint64_t{0}, Chain);
      });
    }
    default: {
      const int64_t width = array.type()->byte_width();
      const auto* values = array.data()->GetValues<char>(1, array.offset() * width);
      return HashEach(array, [&](int64_t row) { return XXH3_64bits(values + row * width, width); });
    }
  }
}

CellHashes HashColumns(const arrow::ArrayVector& columns, int64_t rows) {
  CellHashes hashes(rows);
  for (const auto& column : columns) {
    const CellHashes cells = HashCells(*column);
    for (int64_t row = 0; row < rows; ++row) hashes[row] = Chain(hashes[row], cells[row]);
  }
  return hashes;
}

}  // namespace

std::vector<uint64_t> RowHashes(const arrow::RecordBatch& rows) {
  return HashColumns(rows.columns(), rows.num_rows());
}

void Checksum::Add(const arrow::RecordBatch& batch) {
  rows += batch.num_rows();
  for (const uint64_t hash : RowHashes(batch)) sum += hash;
}

void to_json(nlohmann::json& json, const Checksum& checksum) {
  json = {{"rows", checksum.rows}, {"sum", checksum.sum}};
}

void from_json(const nlohmann::json& json, Checksum& checksum) {
  checksum = {json.at("rows"), json.at("sum")};
}

}  // namespace spile
