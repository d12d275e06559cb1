#include "spile/read/deduplicator.h"

#include <algorithm>
#include <map>

#include <arrow/record_batch.h>

#include "spile/source/key_not_unique.h"

namespace spile {

void Deduplicator::Remember(const arrow::RecordBatch& rows, const Names& names) {
  const KeyColumns keys(rows, names);
  for (int64_t row = 0; row < rows.num_rows(); ++row) seen_.Insert(keys.Hash(row));
}

Result<std::vector<bool>> Deduplicator::Fresh(const arrow::RecordBatch& page) {
  std::vector<bool> fresh(page.num_rows(), true);
  if (key_.empty()) return fresh;
  const KeyColumns keys(page, key_);
  for (int64_t row = 0; row < page.num_rows(); ++row) fresh[row] = seen_.Insert(keys.Hash(row));
  if (std::ranges::contains(fresh, false)) SPILE_TRY(CheckUniqueIn(page));
  return fresh;
}

Status Deduplicator::CheckUniqueIn(const arrow::RecordBatch& page) const {
  const KeyColumns keys(page, key_);
  std::map<Int128, int64_t> rows;
  for (int64_t row = 0; row < page.num_rows(); ++row) {
    const auto [first, added] = rows.emplace(keys.Hash(row), row);
    if (added || page.Slice(row, 1)->Equals(*page.Slice(first->second, 1))) continue;
    return KeyNotUnique(key_, keys.At(row));
  }
  return {};
}

}  // namespace spile
