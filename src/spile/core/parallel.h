#pragma once

#include <cstddef>
#include <functional>

#include "spile/core/context.h"

namespace spile {

/// Runs `task(0)` to `task(count - 1)`, in order of index, on at most `threads` threads. The first
/// failure interrupts the other tasks through their context, and is returned once all have ended.
Status ForEachParallel(size_t count, size_t threads, const Context& context,
                       const std::function<Status(size_t, const Context&)>& task);

}  // namespace spile
