#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "spile/core/budget.h"
#include "spile/core/context.h"
#include "spile/limits/file_lock.h"

namespace spile {

/// The most that the work on one table takes. Beyond that, it streams or spills.
inline constexpr int64_t kMaxTableBytes = 1536 * kMegabyte;

/// About the most that it takes to read and compare so many rows. DuckDB and Parquet keep buffers
/// for each column, however few the rows are.
inline int64_t MemoryFor(int64_t rows, int64_t columns) {
  return std::min(kMaxTableBytes, (std::min(rows, kMaxTableBytes) * 64 + 2 * kMegabyte) * columns);
}

/// Waits until `bytes` of the budget are free, or all of it if that is less, and holds them. The
/// processes of one machine that use `state_folder` share the budget. To rule out a deadlock, a
/// thread must not reserve while it holds a reservation.
Result<FileLock> ReserveMemory(const std::string& state_folder, int64_t bytes,
                               const Context& context);

}  // namespace spile
