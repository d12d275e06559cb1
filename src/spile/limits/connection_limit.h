#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "spile/core/context.h"
#include "spile/limits/file_lock.h"

namespace spile {

/// Caps the requests in flight to one system, among all threads and processes that share a state
/// folder. Threads are served in order of arrival, and processes take turns.
class ConnectionLimit {
 public:
  /// The right to one connection. It ends with the last copy, or with the process.
  using Lease = std::shared_ptr<const FileLock>;

  /// `system` is a host and port. Touches no file. If set, `allowed_at` says how many of the
  /// `connections` may be in use at an instant. Leases already given are never taken back.
  ConnectionLimit(std::string_view state_folder, std::string system, int connections,
                  std::function<int(Micros)> allowed_at = {});

  /// Waits for a free connection. From any thread.
  Result<Lease> Acquire(const Context& context) const;

 private:
  struct Queue;

  std::string system_;
  std::string folder_;
  int connections_;
  std::function<int(Micros)> allowed_at_;
  Queue* queue_;  ///< One for each folder, as lasting as the process.
};

}  // namespace spile
