#pragma once

#include <functional>
#include <set>

#include "spile/core/cell.h"

// A row that was stored before the key gained a column has a partial key, with null in its place.
namespace spile {

/// Visits the keys of all rows that are not partial.
using WholeKeyScan = std::function<Status(const std::function<void(const Key&)>&)>;

struct KeyLinks {
  std::set<Key> whole;     ///< More keys to erase, since a partial one stands for them.
  std::set<Key> partial;   ///< Those that stand for nothing but keys to erase.
  std::set<Key> doubtful;  ///< Those that may stand for a key to erase, or for another.
};

/// Which cells of `key` are null.
std::vector<bool> NullsOf(const Key& key);

/// Links the `matched` keys, whole or partial, to their other forms. `shapes` are the `NullsOf` of
/// all partial keys.
Result<KeyLinks> LinkKeys(std::set<Key> matched, const std::set<std::vector<bool>>& shapes,
                          const WholeKeyScan& scan);

}  // namespace spile
