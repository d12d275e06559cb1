#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "spile/http/client.h"

namespace spile::ariba {

/// A limit that a reply shows to be reached.
struct RateLimit {
  std::string_view period;  ///< "second", "minute", "hour" or "day"; empty if the reply names none.
  Micros duration = 0;
  bool stated = false;  ///< The reply said how long.
};

/// The limit that `response` shows, if any. `refusals` counts the HTTP 429s in a row up to it.
std::optional<RateLimit> LimitReached(const http::Response& response, int refusals);

/// Paces the calls that share one set of limits, by their replies' headers. Calls go one at a time.
class Quota {
 public:
  /// `calls` names them in messages, such as "job submissions".
  explicit Quota(std::string calls) : calls_(std::move(calls)) {}

  /// Returns the first reply of `send` that is no HTTP 429, waiting out limits of up to an hour.
  /// Fails with `kTryLater` at the daily one.
  Result<http::Response> Spend(const std::function<Result<http::Response>()>& send,
                               const Context& context);

 private:
  Status Wait(const Context& context) const;

  const std::string calls_;
  std::mutex mutex_;
  RateLimit limit_;
  Micros until_ = 0;  ///< In `Ticks`.
};

}  // namespace spile::ariba
