#pragma once

#include <optional>
#include <vector>

#include "spile/sql/database.h"
#include "spile/table/projection.h"

namespace spile {

/// The keys on which a table and its source seem to differ. Only lookups can confirm them.
struct KeyDiff {
  std::vector<Key> extra;    ///< The table has them, and their range at the source did not.
  std::vector<Key> missing;  ///< The other way round.
};

/// Halves key ranges whose counts differ until they are small, and reads their keys. `ours` selects
/// the table's distinct keys, and `theirs` is the source's count.
///
/// Gives nothing where a sweep is cheaper, or where the source turns out to order keys unlike us.
Result<std::optional<KeyDiff>> BisectRanges(const Projection& keys, const std::string& ours,
                                            int64_t theirs, int connections,
                                            sql::Database& database, const Context& context);

}  // namespace spile
