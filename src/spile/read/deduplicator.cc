#include "spile/read/deduplicator.h"

#include <algorithm>
#include <map>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include "spile/core/cell.h"
#include "spile/source/errors.h"

namespace spile {
namespace {

arrow::ArrayVector KeyArrays(const arrow::RecordBatch& rows, const Names& names) {
  arrow::ArrayVector arrays;
  for (const std::string& name : names) arrays.push_back(rows.GetColumnByName(name));
  return arrays;
}

bool KeyFollows(const arrow::ArrayVector& keys, int64_t row, const arrow::ArrayVector& others,
                int64_t other_row) {
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto rank = CompareCells(*keys[i], row, *others[i], other_row);
    if (rank != 0) return rank > 0;
  }
  return false;
}

}  // namespace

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

bool BoundedDeduplicator::MustRecall(const arrow::RecordBatch& page) {
  if (!forgets_ || greatest_.empty()) return false;
  const arrow::ArrayVector keys = KeyArrays(page, key_);
  for (int64_t row = 0; row < page.num_rows(); ++row) {
    if (KeyFollows(keys, row, greatest_, 0)) continue;
    forgets_ = false;
    return forgot_;
  }
  return false;
}

void BoundedDeduplicator::Remember(const arrow::RecordBatch& rows, const Names& names) {
  recent_.Remember(rows, names);
  Note(rows, names);
}

Result<std::vector<bool>> BoundedDeduplicator::Fresh(const arrow::RecordBatch& page) {
  Result<std::vector<bool>> fresh = std::vector<bool>(page.num_rows(), true);
  if (Ascends(page)) {
    arrow::FieldVector fields;
    for (const std::string& name : key_) fields.push_back(page.schema()->GetFieldByName(name));
    unhashed_.push_back(
        arrow::RecordBatch::Make(arrow::schema(fields), page.num_rows(), KeyArrays(page, key_)));
  } else {
    for (const Batch& keys : std::exchange(unhashed_, {})) recent_.Remember(*keys, key_);
    fresh = recent_.Fresh(page);
  }
  Note(page, key_);
  return fresh;
}

bool BoundedDeduplicator::Ascends(const arrow::RecordBatch& page) const {
  if (!forgets_ || key_.empty() || page.num_rows() == 0) return false;
  const arrow::ArrayVector keys = KeyArrays(page, key_);
  for (int64_t row = 1; row < page.num_rows(); ++row) {
    if (!KeyFollows(keys, row, keys, row - 1)) return false;
  }
  return greatest_.empty() || KeyFollows(keys, 0, greatest_, 0);
}

void BoundedDeduplicator::Note(const arrow::RecordBatch& rows, const Names& names) {
  if (!forgets_ || names.empty() || rows.num_rows() == 0) return;
  const arrow::ArrayVector keys = KeyArrays(rows, names);
  int64_t top = 0;
  for (int64_t row = 1; row < rows.num_rows(); ++row) {
    if (KeyFollows(keys, row, keys, top)) top = row;
  }
  if (greatest_.empty() || KeyFollows(keys, top, greatest_, 0)) {
    greatest_.clear();
    for (const auto& cells : keys) greatest_.push_back(cells->Slice(top, 1));
  }
  recent_rows_ += rows.num_rows();
  if (recent_rows_ <= max_rows_) return;
  recent_ = Deduplicator(key_);
  unhashed_.clear();
  recent_rows_ = 0;
  forgot_ = true;
}

}  // namespace spile
