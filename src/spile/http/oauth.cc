#include "spile/http/oauth.h"

#include <algorithm>

#include <nlohmann/json.hpp>

namespace spile::http {
namespace {

constexpr int64_t kMaxReplyBytes = 1 << 20;

/// A text or number at the top of a JSON reply; empty if there is none.
std::string FieldOf(const Response& response, const char* name) {
  const auto json = nlohmann::json::parse(response.body, nullptr, /*allow_exceptions=*/false);
  const auto field = json.find(name);
  if (field == json.end()) return "";
  if (field->is_number()) return field->dump();
  return field->is_string() ? field->get<std::string>() : "";
}

}  // namespace

OAuth::OAuth(const Settings& settings, Route route) : transport_(settings, std::move(route)) {
  const Url& url = transport_.url();
  request_ = {.target = url.query.empty() ? url.path : url.path + "?" + url.query,
              .headers = {{"Authorization",
                           BasicAuthorization(settings.client_id, settings.client_secret).Reveal()},
                          {"Accept", "application/json"},
                          {"Content-Type", "application/x-www-form-urlencoded"}},
              .body = "grant_type=client_credentials" +
                      (settings.scope.empty() ? "" : "&scope=" + Encode(settings.scope)),
              .max_bytes = kMaxReplyBytes};
}

bool OAuth::NeedsToken() const {
  const std::scoped_lock lock(mutex_);
  return !renew_at_ || Ticks() >= *renew_at_;
}

Result<Exchange> OAuth::Fetch(const Context& context) {
  const Micros asked = Ticks();
  SPILE_ASSIGN(Exchange exchange, transport_.Perform(request_, context));
  if (!exchange.Succeeded() || Rejects(exchange.response)) return exchange;
  const Secret token(FieldOf(exchange.response, "access_token"));
  if (token.empty()) {
    return Fail(ErrorKind::kMalformed, "the reply from {} holds no access_token; check token_url",
                transport_.url().origin);
  }
  // Without a stated lifetime, a 401 tells when it is over.
  constexpr int64_t kMax = kDay / kSecond;
  const auto seconds = ParseInteger(FieldOf(exchange.response, "expires_in"));
  const Micros lifetime = std::clamp<int64_t>(seconds.value_or(kMax), 1, kMax) * kSecond;
  const std::scoped_lock lock(mutex_);
  authorization_ = "Bearer " + token.Reveal();
  renew_at_ = asked + lifetime - std::min(kMinute, lifetime / 2);
  return exchange;
}

std::string OAuth::Authorization() const {
  const std::scoped_lock lock(mutex_);
  return authorization_;
}

void OAuth::Expire(std::string_view authorization) {
  const std::scoped_lock lock(mutex_);
  if (authorization == authorization_) renew_at_.reset();
}

bool OAuth::Rejects(const Response& response) {
  return DemandsLogon(response) ||
         Contains(Names{"invalid_client", "invalid_grant", "unauthorized_client"},
                  FieldOf(response, "error"));
}

std::string OAuth::Explain(const Response& response) {
  Names words = {FieldOf(response, "error"), FieldOf(response, "error_description")};
  std::erase(words, "");
  return Join(words, ": ");
}

}  // namespace spile::http
