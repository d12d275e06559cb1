#include "spile/http/route.h"

#include <cstdlib>
#include <fstream>

#include <arrow/util/base64.h>

#include "spile/core/certificates.h"
#include "spile/core/text.h"

namespace spile::http {
namespace {

std::string ProxyOfEnvironment(const Url& url) {
  if (url.IsLoopback()) return "";
  // As in curl, HTTP_PROXY does not count: a web server sets it from a request's header.
  const Names names = url.origin.starts_with("https:")
                          ? Names{"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}
                          : Names{"http_proxy", "all_proxy", "ALL_PROXY"};
  for (const std::string& name : names) {
    const char* proxy = std::getenv(name.c_str());
    if (proxy != nullptr && *proxy != '\0') return proxy;
  }
  return "";
}

/// Makes `Redact` hide the password within a proxy's URL, and the header that carries it.
void HideProxyPassword(std::string_view proxy) {
  if (const size_t slashes = proxy.find("://"); slashes != std::string_view::npos) {
    proxy.remove_prefix(slashes + 3);
  }
  const size_t colon = proxy.find(':');
  const size_t at = proxy.rfind('@');
  if (at == std::string_view::npos || colon > at) return;
  const Secret encoded(std::string(proxy.substr(colon + 1, at - colon - 1)));
  BasicAuthorization(Decode(proxy.substr(0, colon)), Secret(Decode(encoded.Reveal())));
}

}  // namespace

Result<Route> FindRoute(const Settings& settings, Url url) {
  Route route{std::move(url), settings.proxy};
  if (route.proxy.empty()) route.proxy = Secret(ProxyOfEnvironment(route.url));
  HideProxyPassword(route.proxy.Reveal());
  for (const auto& [key, path] : Fields{{"ca_file", settings.ca_file},
                                        {"cert_file", settings.cert_file},
                                        {"key_file", settings.key_file}}) {
    if (!path.empty() && !std::ifstream(path)) {
      return Fail(ErrorKind::kUsage, "cannot read {} {}", key, path);
    }
  }
  SPILE_ASSIGN(route.trusted, TrustedCertificates(settings.ca_file));
  return route;
}

Secret BasicAuthorization(const std::string& user, const Secret& password) {
  const Secret base64(arrow::util::base64_encode(user + ":" + password.Reveal()));
  return Secret("Basic " + base64.Reveal());
}

}  // namespace spile::http
