#pragma once

#include <functional>
#include <string>

#include "spile/core/context.h"
#include "spile/storage/storage.h"

namespace spile::cluster {

/// How long a holder may send no heartbeat before another process takes the lock.
inline constexpr Micros kLockTimeout = 10 * kSecond;

struct SharedLock {
  Storage& storage;
  std::string name;
  std::function<Status()> still_wanted;  ///< Checked at first, and at each heartbeat.
  Micros timeout = kLockTimeout;

  /// Does `work` while no other machine holds this lock, waiting its turn. `work` is interrupted if
  /// `still_wanted` fails, or with `kTryLater` if its machine froze and was replaced meanwhile. So
  /// this can spare a source, but must not guard data.
  Status Hold(const Context& context, const std::function<Status(const Context&)>& work) const;
};

}  // namespace spile::cluster
