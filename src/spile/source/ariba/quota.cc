#include "spile/source/ariba/quota.h"

#include <algorithm>
#include <array>

#include "spile/core/calendar.h"
#include "spile/core/decimal.h"
#include "spile/core/text.h"

namespace spile::ariba {
namespace {

constexpr int kTooManyRequests = 429;
constexpr int kMaxRefusals = 8;
constexpr Micros kFirstBackoff = 100 * kMillisecond;

constexpr std::array<RateLimit, 4> kPeriods = {
    {{"day", kDay}, {"hour", kHour}, {"minute", kMinute}, {"second", kSecond}}};

std::optional<Micros> StatedPause(const http::Response& response) {
  for (const char* header : {"RateLimit-Reset", "Retry-After"}) {
    const auto micros = ParseScaled(response.Header(header), 6);
    if (micros) return static_cast<Micros>(std::clamp<Int128>(micros->value, 0, kDay));
  }
  return std::nullopt;
}

}  // namespace

std::optional<RateLimit> LimitReached(const http::Response& response, int refusals) {
  const auto stated = StatedPause(response);
  const Micros least = refusals == 0 ? 0 : kFirstBackoff << (refusals - 1);
  for (const RateLimit& limit : kPeriods) {
    const auto left =
        ParseInteger(response.Header(Format("X-RateLimit-Remaining-{}", limit.period)));
    if (left.value_or(1) > 0) continue;
    const Micros pause = std::min(stated.value_or(limit.duration), limit.duration);
    return RateLimit{limit.period, std::max(pause, least), stated.has_value()};
  }
  if (refusals == 0) return std::nullopt;
  return RateLimit{"", std::max(stated.value_or(least * 10), least), stated.has_value()};
}

Status Quota::Wait(const Context& context) const {
  const Micros left = until_ - Ticks();
  if (left <= 0) return {};
  const Micros shown = (left + kSecond - 1) / kSecond * kSecond;
  if (limit_.period == "day" || left > kHour) {
    const std::string when = limit_.stated
                                 ? Format("in {}, at {}", FormatDuration(shown),
                                          FormatTimestamp(Now() / kSecond * kSecond + shown))
                                 : "after midnight at its data centre";
    return std::unexpected(
        Error{ErrorKind::kTryLater,
              Format("Ariba's daily limit of {} is reached; come back {}", calls_, when),
              limit_.stated ? std::optional(shown) : std::nullopt});
  }
  const std::string waiting =
      Format("waiting {} for Ariba's limit of {}{}{}", FormatDuration(shown), calls_,
             limit_.period.empty() ? "" : " per ", limit_.period);
  context.progress->Note(waiting);
  context.progress->Step(waiting);
  SPILE_TRY(context.Sleep(left));
  context.progress->Step("reading");
  return {};
}

Result<http::Response> Quota::Spend(const std::function<Result<http::Response>()>& send,
                                    const Context& context) {
  const std::scoped_lock lock(mutex_);
  for (int tries = 1; tries <= kMaxRefusals; ++tries) {
    SPILE_TRY(Wait(context));
    SPILE_ASSIGN(http::Response response, send());
    const bool refused = response.status == kTooManyRequests;
    limit_ = LimitReached(response, refused ? tries : 0).value_or(RateLimit{});
    until_ = Ticks() + limit_.duration;
    if (!refused) return response;
  }
  return Fail(ErrorKind::kTryLater,
              "Ariba answered {} {} in a row with HTTP 429; another program may be using up the "
              "limits, so try again later",
              kMaxRefusals, calls_);
}

}  // namespace spile::ariba
