#include "spile/server/guard.h"

#include <algorithm>

#include <openssl/crypto.h>
#include <openssl/rand.h>

#include "spile/core/text.h"
#include "spile/http/url.h"

namespace spile::server {
namespace {

Result<std::string> TokenOf(const Options& options) {
  constexpr size_t kMin = 16;
  if (!options.token) {
    std::string bytes(24, '\0');
    if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), 24) != 1) {
      return Fail(ErrorKind::kStorage, "the system gives no random numbers for a token");
    }
    return Lower(Hex(bytes));
  }
  std::string token(Trim(*options.token));
  const auto printable = [](char c) { return c > ' ' && c <= '~'; };
  if (token.size() >= kMin && std::ranges::all_of(token, printable)) return token;
  return Fail(ErrorKind::kUsage,
              "SPILE_TOKEN needs at least {} ASCII characters, and no blank; `openssl rand -hex "
              "24` makes one",
              kMin);
}

Result<std::string> PublicOrigin(const Options& options) {
  if (options.url.empty()) return "";
  const auto url = http::ParseUrl(options.url);
  if (url && url->origin.starts_with("https:") && url->path == "/" && url->query.empty()) {
    return url->origin;
  }
  return Fail(ErrorKind::kUsage, "--url takes https://HOST or https://HOST:PORT, with no path");
}

}  // namespace

Result<Guard> Guard::Make(const Options& options) {
  const bool tls = !options.tls_cert.empty();
  if (tls == options.tls_key.empty()) {
    return Fail(ErrorKind::kUsage, "--tls-cert and --tls-key go together");
  }
  Guard guard;
  guard.scheme_ = tls ? "https://" : "http://";
  guard.host_ = options.host.contains(':') ? "[" + options.host + "]" : options.host;
  const auto own = http::ParseUrl(guard.scheme_ + guard.host_);
  const bool local = own && own->IsLoopback();
  if ((!local || !options.url.empty()) && !tls && !options.behind_tls_proxy) {
    return Fail(ErrorKind::kUsage,
                "beyond this machine, the token and the data would travel in the clear; give "
                "--tls-cert and --tls-key, or --behind-tls-proxy if a proxy provides TLS");
  }
  if ((!local || options.behind_tls_proxy) && options.url.empty()) {
    return Fail(ErrorKind::kUsage,
                "give the address that browsers will use, as in --url https://spile.example.com");
  }
  SPILE_ASSIGN(guard.public_origin_, PublicOrigin(options));
  SPILE_ASSIGN(std::string token, TokenOf(options));
  guard.token_ = Secret(std::move(token));
  return guard;
}

std::string Guard::Url(int port) const {
  return public_origin_.empty() ? Format("{}{}:{}/", scheme_, host_, port) : public_origin_ + "/";
}

bool Guard::HasToken(std::string_view authorization) const {
  constexpr std::string_view kScheme = "bearer ";
  const std::string& token = token_.Reveal();
  return authorization.size() == kScheme.size() + token.size() &&
         EqualsIgnoringCase(authorization.substr(0, kScheme.size()), kScheme) &&
         CRYPTO_memcmp(&authorization[kScheme.size()], token.data(), token.size()) == 0;
}

std::optional<Response> Guard::Refusal(const Request& request) const {
  // Probes come by any address, and learn nothing.
  if (request.path == "/healthz") return std::nullopt;
  // A foreign name that resolves to this machine would make its pages one origin with the console.
  // The port may differ from ours, as through a tunnel.
  const auto named = http::ParseUrl(scheme_ + request.host);
  const auto published = http::ParseUrl("https://" + request.host);
  const bool local = named && named->IsLoopback();
  if (!local && !(published && published->origin == public_origin_)) {
    return Failure(403, "refused", "this server does not go by that host name; see --url");
  }
  if (const auto& origin = request.origin) {
    const bool same = local && Lower(*origin) == named->origin;
    if (!same && (public_origin_.empty() || Lower(*origin) != public_origin_)) {
      return Failure(403, "refused", "pages of another origin may not use this server");
    }
  }
  if ((request.path.starts_with("/api/") || request.path == "/metrics") &&
      !HasToken(request.authorization)) {
    return Failure(401, "token", "the token is missing or wrong; `spile serve` prints it at start");
  }
  return std::nullopt;
}

}  // namespace spile::server
