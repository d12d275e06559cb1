#pragma once

#include <vector>

#include "spile/core/cell.h"
#include "spile/read/key_set.h"

namespace spile {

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

}  // namespace spile
