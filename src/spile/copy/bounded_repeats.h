#pragma once

#include <vector>

#include "spile/copy/repeats.h"

namespace spile {

/// `Repeats` in flat memory, as long as each page's keys follow those of all before it: it then
/// forgets keys, except for the greatest, since no greater one can be a repeat.
class BoundedRepeats {
 public:
  /// A source that shuffles its pages shows that well before `most_rows`, and nothing is forgotten.
  explicit BoundedRepeats(Names key, int64_t most_rows = 40'000)
      : key_(std::move(key)), most_rows_(most_rows), recent_(key_) {}

  /// Comes before `Fresh`. Whether `page` may repeat a forgotten key; if so, all earlier rows must
  /// be remembered again, and from then on nothing is forgotten.
  bool MustRecall(const arrow::RecordBatch& page);

  void Remember(const arrow::RecordBatch& rows, const Names& names);
  Result<std::vector<bool>> Fresh(const arrow::RecordBatch& page);

 private:
  void Note(const arrow::RecordBatch& rows, const Names& names);

  Names key_;
  int64_t most_rows_;
  bool forgets_ = true;
  bool forgot_ = false;

  Repeats recent_;
  int64_t recent_rows_ = 0;
  std::vector<std::shared_ptr<arrow::Array>> greatest_;  ///< As columns of one row, if any.
};

}  // namespace spile
