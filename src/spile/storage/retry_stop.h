#pragma once

#include <stop_token>

namespace spile {

/// Once `stop` is requested, no store of this process repeats a failed request. To be called before
/// any store is opened.
void EndStoreRetriesOn(std::stop_token stop);

}  // namespace spile
