#pragma once

#include "spile/core/cell.h"

namespace spile {

/// The failure of a read in which different rows have the same `key` in the columns `names`.
inline std::unexpected<Error> KeyNotUnique(const Names& names, const Key& key) {
  return Fail(ErrorKind::kData,
              "the key is not unique: several rows have {}; set `key` to columns that are, or to "
              "[] for a full load without one",
              DescribeKey(names, key));
}

}  // namespace spile
