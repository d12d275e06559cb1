#pragma once

#include <vector>

#include "spile/read/deduplicator.h"

namespace spile {

/// A `Deduplicator` in flat memory, as long as each page's keys follow those of all before it: it
/// then forgets keys, except for the greatest, since no greater one can be a repeat.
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

  Names key_;
  int64_t max_rows_;
  bool forgets_ = true;
  bool forgot_ = false;

  Deduplicator recent_;
  int64_t recent_rows_ = 0;
  std::vector<std::shared_ptr<arrow::Array>> greatest_;  ///< As columns of one row, if any.
};

}  // namespace spile
