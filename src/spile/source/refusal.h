#pragma once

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

}  // namespace spile
