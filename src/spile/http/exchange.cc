#include "spile/http/exchange.h"

#include <algorithm>
#include <array>
#include <random>

#include <curl/curl.h>

#include "spile/core/redaction.h"

namespace spile::http {
namespace {

constexpr size_t kMaxExplanation = 1 << 20;

template <size_t kCount>
bool HoldsAny(std::string_view text, const std::array<const char*, kCount>& words) {
  return std::ranges::any_of(words, [&](const char* word) { return text.contains(word); });
}

std::optional<Micros> ParseHttpDate(std::string_view text) {
  const time_t seconds = curl_getdate(std::string(text).c_str(), nullptr);
  if (seconds < 0 || seconds > int64_t{1} << 40) return std::nullopt;
  return seconds * kSecond;
}

bool IsPage(const Response& response) {
  std::string_view body = response.body;
  if (body.starts_with("\xEF\xBB\xBF")) body.remove_prefix(3);
  const std::string start = Lower(Trim(body).substr(0, 14));
  if (start.starts_with("<html") || start == "<!doctype html") return true;
  // Some servers call everything HTML, so the label alone does not decide.
  return Lower(response.Header("Content-Type")).contains("html") && start.starts_with('<') &&
         HoldsAny(Lower(body.substr(0, 4096)), std::array{"<html", "<head", "<body", "<form"});
}

Names SegmentsOf(std::string_view path) {
  return Split(Lower(path.substr(0, path.find('?'))), '/');
}

std::string HideSecrets(std::string_view text, const Names& cookie_values) {
  Redactor cookies;
  for (const std::string& value : cookie_values) {
    if (value.size() >= kMinKey) cookies.Add(value);
  }
  return cookies.Apply(Redact(text.substr(0, kMaxExplanation)));
}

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

std::string_view Response::Header(std::string_view name) const {
  for (const auto& [own_name, value] : headers) {
    if (EqualsIgnoringCase(own_name, name)) return value;
  }
  return {};
}

std::optional<std::string> PageTitle(const Response& response) {
  if (!IsPage(response)) return std::nullopt;
  const size_t tag = Lower(response.body).find("<title");
  const size_t start = response.body.find('>', tag);
  if (start == std::string::npos) return "";
  return response.body.substr(start + 1, response.body.find('<', start) - start - 1);
}

bool DemandsLogon(const Response& response) {
  if (response.status == 401 || response.Header("sap-err-id") == "ICFLOGONREQUIRED") return true;
  const auto title = response.status / 100 == 2 ? PageTitle(response) : std::nullopt;
  if (!title) return false;
  std::string page = Lower(response.body);
  std::erase_if(page, [](char c) { return c == '"' || c == '\''; });
  return HoldsAny(Lower(*title), std::array{"logon", "log on", "login", "log in", "sign in",
                                            "sign-in", "sign-on", "anmeld"}) ||
         HoldsAny(page, std::array{"type=password", "sap-system-login", "samlrequest",
                                   "/oauth/authorize"});
}

bool LeadsToSignOn(std::string_view from, const Url& to) {
  const Names signs = {"adfs",   "authorize", "idp",   "login",  "logon",
                       "oauth2", "saml",      "saml2", "signin", "sso"};
  const Names before = SegmentsOf(from);
  return HoldsAny(Lower(to.query), std::array{"samlrequest=", "response_type="}) ||
         std::ranges::any_of(SegmentsOf(to.path), [&](const std::string& segment) {
           return Contains(signs, segment) && !Contains(before, segment);
         });
}

std::optional<Micros> DateOf(const Response& response) {
  return ParseHttpDate(response.Header("Date"));
}

std::optional<Micros> RetryAfter(const Response& response) {
  constexpr Micros kMax = 365 * kDay;
  const std::string_view text = response.Header("Retry-After");
  if (const auto seconds = ParseInteger(text)) {
    return std::clamp<int64_t>(*seconds, 0, kMax / kSecond) * kSecond;
  }
  return ParseHttpDate(text).transform([&](Micros instant) {
    return std::clamp<Micros>(instant - DateOf(response).value_or(Now()), 0, kMax);
  });
}

std::string ServerMessage(const Exchange& exchange, const Explainer& explain) {
  // Secrets are hidden twice: before `explain` can cut one in half, and after it has undone
  // escapes.
  Response response{exchange.response.status, exchange.response.headers,
                    HideSecrets(exchange.response.body, exchange.cookie_values)};
  response.body.reserve(response.body.size() + kBodyPadding);
  std::string words = explain ? explain(response) : "";
  if (words.empty()) {
    const bool plain = Lower(response.Header("Content-Type")).starts_with("text/plain");
    words = PageTitle(response).value_or(plain ? response.body : "");
  }
  return Abbreviate(HideSecrets(words, exchange.cookie_values), 600);
}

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
