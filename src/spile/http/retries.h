#pragma once

#include <string>

#include "spile/http/exchange.h"

// Internal to this folder.
namespace spile::http {

/// A longer `Retry-After` is not waited out.
inline constexpr Micros kMaxPause = 15 * kMinute;

std::unexpected<Error> TryAgainIn(Micros wait, std::string_view cause);

/// Decides, failure by failure, whether one request is sent again.
class Retries {
 public:
  explicit Retries(int allowed) : allowed_(allowed) {}

  struct Failure {
    const Exchange& exchange;
    std::string message;
    bool shrinkable = false;
    bool once = false;
    bool reached_before = false;  ///< The server has replied to some earlier request.
  };

  /// How long to back off before the next try, or the error that ends the request.
  Result<Micros> After(const Failure& failure);

 private:
  int allowed_;
  int failures_ = 0;
  int costly_failures_ = 0;
};

}  // namespace spile::http
