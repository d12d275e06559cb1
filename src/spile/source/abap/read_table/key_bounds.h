#pragma once

#include <vector>

#include "spile/source/abap/read_table/rows.h"
#include "spile/source/abap/table/reader.h"

namespace spile::abap {

/// The order that a database is expected to have. If its real order differs, reads take more calls
/// but lose no row, because bounds in any order leave no gap between them.
class KeyOrder {
 public:
  explicit KeyOrder(const FieldList& key);

  bool operator()(const StoredKey& left, const StoredKey& right) const;

 private:
  std::vector<int> scales_;  ///< Negative for text.
};

/// Whether ABAP takes `value` as it is when it compares it with the field.
bool IsLiteral(const Field& field, const std::string& value);

/// Ascending bounds that cut `sample`, which comes in any order, into runs of about `step` keys.
/// Each fits in OPTIONS, and has some of the sample on either side.
std::vector<StoredKey> ChooseBounds(const FieldList& key, std::vector<StoredKey> sample,
                                    size_t step);

/// Whether `KeyOrder` is the database's, as long as one of the two keys is ASCII.
bool HasKnownOrder(const FieldList& key);

/// Groups the pages between ascending `bounds` into at most `wanted` partitions. These end at ASCII
/// keys, so that no page reaches beyond its partition, whatever the database's encoding.
std::vector<Partition> ToPartitions(std::vector<StoredKey> bounds, size_t wanted);

}  // namespace spile::abap
