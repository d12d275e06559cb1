#pragma once

#include <string>
#include <string_view>

#include "spile/storage/storage.h"

namespace spile {

/// The error for a Parquet file that the library gave up on.
inline std::unexpected<Error> Unreadable(const Storage& storage, const std::string& path,
                                         std::string_view why) {
  return Fail(ErrorKind::kMalformed, "cannot read {}: {}", storage.Locate(path),
              Abbreviate(why, 200));
}

}  // namespace spile
