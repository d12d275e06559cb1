#pragma once

#include <functional>
#include <string>

#include "spile/core/context.h"
#include "spile/storage/storage.h"

namespace spile::cluster {

/// How long a holder may give no sign of life before another takes its place.
inline constexpr Micros kLongestSilence = 10 * kSecond;

/// Does `work` while no other machine does the same under this `name` in `storage`, waiting its
/// turn. A holder that was only frozen learns within a second of waking that it has been replaced:
/// its `work` is then interrupted, and it fails with `kTryLater`. So this can spare a source, but
/// must not guard data.
Status WithSharedLock(Storage& storage, const std::string& name, const Context& context,
                      const std::function<Status(const Context&)>& work,
                      Micros silence = kLongestSilence);

}  // namespace spile::cluster
