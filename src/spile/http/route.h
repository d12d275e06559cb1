#pragma once

#include <string>

#include "spile/http/settings.h"
#include "spile/http/url.h"

// Internal to this folder.
namespace spile::http {

/// How to reach one origin.
struct Route {
  Url url;
  Secret proxy;         ///< Empty for none.
  std::string trusted;  ///< The certificates of the system and of `ca_file`, as PEM.
};

/// Finds the proxy and the trusted certificates, from the settings, the environment and the system.
Result<Route> FindRoute(const Settings& settings, Url url);

/// `Basic ...` for an Authorization header. `Redact` hides it from then on.
Secret BasicAuthorization(const std::string& user, const Secret& password);

}  // namespace spile::http
