#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "spile/core/column.h"
#include "spile/sql/row_hasher.h"

namespace spile::sql {

/// Sums of `RowHash` values. The hash of a row's key chooses its bucket.
class Buckets {
 public:
  /// Enough that a bucket holds few of so many rows, in at most 24 MB.
  explicit Buckets(int64_t rows);

  /// The bits of a key's hash that are its bucket's index.
  uint64_t mask() const { return buckets_.size() - 1; }

  /// `sign` is 1 for a row of one side, and -1 for one of the other.
  void Add(uint64_t key_hash, int64_t sign, Block hash) {
    Bucket& bucket = buckets_[key_hash & mask()];
    bucket.sum.low += sign * hash.low;
    bucket.sum.high += sign * hash.high;
    ++bucket.rows;
  }

  /// The rows are those of both sides.
  struct Balance {
    std::vector<int64_t> unlike_buckets;
    int64_t unlike_rows = 0;
    int64_t alike_rows = 0;
  };
  Balance Compare() const;

 private:
  struct Bucket {
    Block sum;
    int64_t rows = 0;
  };

  std::vector<Bucket> buckets_;
};

/// Sums up rows on their way into Parquet, which spares `UnlikeRows` a scan of those files.
class RowSums {
 public:
  RowSums(Names key, int64_t expected_rows) : key_(std::move(key)), buckets_(expected_rows) {}

  /// Any thread may call it. Every row that the files end up with must be added, or else none.
  void Add(const arrow::RecordBatch& rows);

  /// Gives up the sums, if they have this key and are of just so many rows of just these `fields`,
  /// which are in order of name.
  std::optional<Buckets> Take(const Names& key, const arrow::FieldVector& fields, int64_t rows);

 private:
  const Names key_;

  std::mutex mutex_;                ///< Guards the rest.
  std::optional<Buckets> buckets_;  ///< Nothing once some rows could not be added.
  std::optional<arrow::FieldVector> fields_;
  int64_t rows_ = 0;
};

}  // namespace spile::sql
