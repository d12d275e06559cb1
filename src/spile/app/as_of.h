#pragma once

#include <memory>
#include <string>

#include "spile/destination/versioned_table.h"

namespace spile::app {

/// Fails unless `name` can be a tag's. None can be mistaken for a time, or for a path.
Status CheckTagName(const std::string& name);

/// Reads a time in ISO 8601, or else a tag's name.
Result<AsOf> ParseAsOf(const std::string& text);

/// A view of `destination` whose tables open as they were. One that was not there then fails with
/// `kNotFound`, unless it is a `_deleted` table, which had no rows yet.
std::shared_ptr<Destination> ViewAsOf(std::shared_ptr<Destination> destination, AsOf as_of);

}  // namespace spile::app
