#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "spile/core/cell.h"
#include "spile/core/decimal.h"

namespace spile {

/// A set of `KeyColumns::Hash` values, in at most 43 bytes each.
class KeySet {
 public:
  /// False if it was there already.
  bool Insert(Int128 hash) {
    if (size_ * 4 >= slots_.size() * 3) Grow();
    hash |= 1;  // Zero marks a free slot.
    const size_t mask = slots_.size() - 1;
    size_t at = static_cast<size_t>(hash >> 64) & mask;
    for (; slots_[at] != 0; at = (at + 1) & mask) {
      if (slots_[at] == hash) return false;
    }
    slots_[at] = hash;
    ++size_;
    return true;
  }

 private:
  void Grow() {
    const std::vector<Int128> old = std::exchange(slots_, std::vector<Int128>(slots_.size() * 2));
    size_ = 0;
    for (const Int128 hash : old) {
      if (hash != 0) Insert(hash);
    }
  }

  std::vector<Int128> slots_ = std::vector<Int128>(1024);
  size_t size_ = 0;
};

/// Tells the rows of a read that are new from those that a source sends again.
class Deduplicator {
 public:
  /// With no key, every row is new.
  explicit Deduplicator(Names key) : key_(std::move(key)) {}

  /// Notes rows that were read earlier, whose key columns are called `names`.
  void Remember(const arrow::RecordBatch& rows, const Names& names);

  /// Which rows have a key not seen before. Fails if two rows of the page differ but share a key.
  Result<std::vector<bool>> Fresh(const arrow::RecordBatch& page);

 private:
  Status CheckUniqueIn(const arrow::RecordBatch& page) const;

  Names key_;
  KeySet seen_;
};

/// A `Deduplicator` in flat memory, as long as each page's keys follow those of all before it: it
/// then forgets keys, except for the greatest, since no greater one can be a repeat. Keys that
/// also ascend within their pages are not even hashed.
class BoundedDeduplicator {
 public:
  /// A source that shuffles its pages shows that well before `max_rows`, and nothing is forgotten.
  explicit BoundedDeduplicator(Names key, int64_t max_rows = 40'000)
      : key_(std::move(key)), max_rows_(max_rows), recent_(key_) {}

  /// Comes before `Fresh`. Whether `page` may repeat a forgotten key; if so, all earlier rows must
  /// be remembered again, and from then on nothing is forgotten.
  bool MustRecall(const arrow::RecordBatch& page);

  void Remember(const arrow::RecordBatch& rows, const Names& names);
  Result<std::vector<bool>> Fresh(const arrow::RecordBatch& page);

 private:
  void Note(const arrow::RecordBatch& rows, const Names& names);
  bool Ascends(const arrow::RecordBatch& page) const;

  Names key_;
  int64_t max_rows_;
  bool forgets_ = true;
  bool forgot_ = false;

  Deduplicator recent_;
  std::vector<Batch> unhashed_;  ///< Keys that `recent_` must learn before it is next asked.
  int64_t recent_rows_ = 0;
  std::vector<std::shared_ptr<arrow::Array>> greatest_;  ///< As columns of one row, if any.
};

}  // namespace spile
