#include <algorithm>

#include "spile/http/exchange.h"
#include "spile/source/odata/reply.h"
#include "target.h"

namespace spile::fuzz {
namespace {

bool HttpUrl(std::string_view input) {
  const std::string_view base = TakeLine(input);
  Require(http::Decode(http::Encode(input)) == input);
  const auto url = http::ParseUrl(base);
  if (!url) return false;
  const std::string target = http::WithParameters(
      http::ResolveLink(url->path + "?" + url->query, input), {{"sap-client", "100"}});
  Require(std::ranges::none_of(target, [](unsigned char c) { return c <= ' ' || c > '~'; }),
          target);
  Require(Must(http::ParseUrl(url->origin + target)).origin == url->origin, "a link leads away");
  return true;
}

bool HttpReply(std::string_view input) {
  http::Exchange exchange;
  http::Response& response = exchange.response;
  response.status = TakeOneOf(input, std::vector{200, 503});
  for (const char* name : {"Content-Type", "Date", "Retry-After", "sap-message"}) {
    response.headers.emplace_back(name, TakeLine(input));
  }
  exchange.cookie_values.emplace_back(TakeLine(input));
  response.body = input;
  const Micros wait = http::RetryAfter(response).value_or(0);
  Require(wait >= 0 && wait <= 365 * kDay);
  const std::string words =
      http::ServerMessage(exchange, odata::ExplainReply) + odata::ExplainMessageHeader(response);
  Require(std::ranges::none_of(words, [](unsigned char c) { return c < ' '; }), words);
  return http::DemandsLogon(response) || !words.empty();
}

const bool kHttp = Register({{"http_url", HttpUrl}, {"http_reply", HttpReply}});

}  // namespace
}  // namespace spile::fuzz
