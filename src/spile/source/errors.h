#pragma once

#include "spile/core/cell.h"
#include "spile/core/error.h"

namespace spile {

/// Whether a source refused a request or found it too costly. Another request may still work.
inline bool Declined(const Error& error) {
  return error.kind == ErrorKind::kRefused || error.kind == ErrorKind::kTooLarge;
}

/// Whether a source may simply not know what was named. Gateway often says so with 400 or 403.
inline bool MayBeUnknown(const Error& error) {
  return error.kind == ErrorKind::kRefused || error.kind == ErrorKind::kNotFound;
}

/// Whether an object is missing, forbidden or too costly, so that trying again would not help.
inline bool CannotBeRead(const Error& error) {
  return Declined(error) || MayBeUnknown(error) || error.kind == ErrorKind::kUsage;
}

/// The failure of a read in which different rows have the same `key` in the columns `names`.
inline std::unexpected<Error> KeyNotUnique(const Names& names, const Key& key) {
  return Fail(ErrorKind::kData,
              "the key is not unique: several rows have {}; set `key` to columns that are, or to "
              "[] for a full load without one",
              DescribeKey(names, key));
}

}  // namespace spile
