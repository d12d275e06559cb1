#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <unordered_set>
#include <vector>

#include "spile/stage/part_footer.h"

namespace spile {

/// Tells the Parquet files that have a row with one of some keys from those that have none. It may
/// take a file for one that has, but never the other way round.
class KeySearch {
 public:
  /// `keys` has a column for each of `stored`, in that order: of its type, or of integers that its
  /// text spells. Any other column, and one with a null, is not compared.
  KeySearch(const arrow::Schema& stored, const arrow::RecordBatch& keys);

  /// `ranges` has one for each of `stored`.
  bool MayBeIn(const std::vector<ColumnRange>& ranges) const;

  /// Reads the row groups whose bounds allow a key, a column at a time, while any row still fits.
  Result<bool> IsIn(Storage& storage, const std::string& path) const;

  /// The same for searches that seek the same keys in the same columns.
  std::string Fingerprint() const;

 private:
  struct Column {
    std::string name;
    int index = 0;  ///< In `stored`.
    bool is_text = false;
    bool is_spelt = false;
    size_t distinct = 0;

    /// The hashes of the keys' values in this column and those before it.
    std::unordered_set<uint64_t> prefixes;
    std::bitset<1 << 16> prefix_tops;  ///< Their first bits, which are far quicker to look up.
  };

  friend class RowGroupSearch;

  int stored_count_;
  std::vector<Column> columns_;           ///< In the order in which they are read.
  std::vector<std::vector<Bound>> keys_;  ///< Sorted by the first of those.
};

}  // namespace spile
