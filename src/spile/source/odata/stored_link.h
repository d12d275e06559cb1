#pragma once

#include <string>
#include <string_view>

#include "spile/core/error.h"

// A server's link repeats the request that began the read, `first`, which may hold secrets and
// what references gave. Both are a path and query.
namespace spile::odata {

/// `link` without those parts, fit for a checkpoint or a position.
std::string StoredLink(std::string_view link, std::string_view first);

/// The link again, with today's credentials.
Result<std::string> RestoredLink(std::string_view stored, std::string_view first);

}  // namespace spile::odata
