#include "spile/http/retries.h"

#include <algorithm>
#include <random>

namespace spile::http {
namespace {

constexpr Micros kFirstBackoff = 200 * kMillisecond;
constexpr Micros kMaxBackoff = kMinute;

/// A plain 500 is mostly an ABAP dump, and a timeout leaves SAP working. Both tend to repeat.
constexpr int kMaxCostlyTries = 3;

/// The kind of a failure that another try cannot fix.
std::optional<ErrorKind> PermanentErrorKind(const Retries::Failure& failure) {
  const int status = failure.exchange.response.status;
  if (status >= 300) {
    if (failure.shrinkable && (status == 408 || status == 413 || status == 504)) {
      return ErrorKind::kTooLarge;
    }
    if (status == 404) return ErrorKind::kNotFound;
    if (status == 429) return std::nullopt;
    if (status != 408 && (status < 500 || status == 501)) return ErrorKind::kRefused;
    return failure.once ? std::optional(ErrorKind::kUnavailable) : std::nullopt;
  }
  const Fault fault = failure.exchange.fault;
  if (failure.once && (fault == Fault::kTimeout || fault == Fault::kDropped)) {
    return ErrorKind::kUnavailable;
  }
  switch (fault) {
    case Fault::kTooLarge:
      return ErrorKind::kTooLarge;
    case Fault::kTimeout:
      return failure.shrinkable ? std::optional(ErrorKind::kTooLarge) : std::nullopt;
    case Fault::kDropped:
      return std::nullopt;
    case Fault::kCertificate:
      return ErrorKind::kUnavailable;
    default:
      // An address that has never worked is more likely misspelt than down.
      return failure.reached_before ? std::nullopt : std::optional(ErrorKind::kUnavailable);
  }
}

Micros Jittered(Micros wait) {
  std::random_device entropy;
  return std::uniform_int_distribution<Micros>(wait * 3 / 4, wait * 5 / 4)(entropy);
}

}  // namespace

std::unexpected<Error> TryAgainIn(Micros wait, std::string_view cause) {
  return std::unexpected(Error{ErrorKind::kTryLater,
                               Format("{}; try again in {}", cause, FormatDuration(wait)), wait});
}

Result<Micros> Retries::After(const Failure& failure) {
  if (const auto kind = PermanentErrorKind(failure))
    return std::unexpected(Error{*kind, failure.message});
  const Exchange& exchange = failure.exchange;
  const auto asked = RetryAfter(exchange.response);
  if (asked > kMaxPause) return TryAgainIn(*asked, failure.message);
  ++failures_;
  const bool costly =
      (exchange.response.status == 500 && !asked) || exchange.fault == Fault::kTimeout;
  if (costly) ++costly_failures_;
  if (failure.shrinkable && costly_failures_ == 2) {
    return std::unexpected(Error{ErrorKind::kTooLarge, failure.message});
  }
  if (failures_ > allowed_ || costly_failures_ == kMaxCostlyTries) {
    return Fail(ErrorKind::kUnavailable, "{}{}", failure.message,
                failures_ > 1 ? Format(" (tried {} times)", failures_) : "");
  }
  return Jittered(std::min(kFirstBackoff << std::min(failures_ - 1, 20), kMaxBackoff));
}

}  // namespace spile::http
