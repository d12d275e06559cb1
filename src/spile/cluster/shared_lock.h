#pragma once

#include <functional>
#include <string>

#include "spile/core/context.h"
#include "spile/storage/storage.h"

namespace spile::cluster {

/// How long a holder may give no sign of life before another takes its place.
inline constexpr Micros kMaxSilence = 10 * kSecond;

struct SharedLock {
  Storage& storage;
  std::string name;
  std::function<Status()>
      still_wanted;  ///< Asked once the lock is taken, and with every sign of life.
  Micros silence = kMaxSilence;

  /// Does `work` while no other machine holds this lock, waiting its turn. `work` is interrupted if
  /// `still_wanted` fails, or with `kTryLater` if its machine froze and was replaced meanwhile. So
  /// this can spare a source, but must not guard data.
  Status Hold(const Context& context, const std::function<Status(const Context&)>& work) const;
};

}  // namespace spile::cluster
