#pragma once

#include <memory>
#include <string>

#include "spile/http/settings.h"
#include "spile/source/source.h"
#include "spile/source/traits.h"

namespace spile::ariba {

/// Analytical Reporting, or Operational Reporting for procurement or for sourcing.
enum class Reporting { kAnalytics, kProcurement, kSourcing };

inline constexpr Micros kMaxWindow = 365 * kDay;

struct Settings {
  http::Settings http;  ///< With OAuth. A `token_url` that is only a host gets Ariba's path.
  std::string realm;
  Secret api_key;
  bool sandbox = false;
  Reporting reporting = Reporting::kAnalytics;
  Micros window = kMaxWindow;  ///< The longest span of time that one job may ask for.

  settings::KeyList Keys() {
    using enum settings::Access;
    settings::KeyList keys = http.AddressKeys();
    keys.Append(http.OAuthKeys());
    keys.At("url")
        .Console(kRoute, "URL", "https://openapi.ariba.com")
        .Help("Your region's API host.");
    keys.At("token_url")
        .Console(kRoute, "Token URL", "https://api.ariba.com")
        .Help("Your region's token host. Without a path, it gets `/v2/oauth/token`.");
    keys.Text("realm", realm)
        .Required()
        .Trimmed()
        .Console(kRoute, "Realm")
        .Help("Of your application.");
    keys.Text("api_key", api_key)
        .Required()
        .Console(kSecret, "API key")
        .Help("Of your application.");
    keys.Choice("api", reporting, {"analytics", "procurement", "sourcing"})
        .Console(kRoute, "API")
        .Options({"Analytical", "Operational: procurement", "Operational: sourcing"})
        .Help("Analytical Reporting, or one of the Operational Reporting APIs.");
    keys.Choice("environment", sandbox, {"production", "sandbox"})
        .Console(kRoute, "Environment")
        .Options({"Production", "Sandbox"})
        .Help("Test realms such as `ACME-T` are in `production`.");
    keys.Duration("window", window, kHour, kMaxWindow)
        .Console(kTuning)
        .Help("The longest span that one job asks for. Lower it if your realm refuses that.");
    keys.Append(http.RequestKeys());
    return keys;
  }

  void Finish(const settings::MapReader& source) {
    http.auth = http::Auth::kOAuth;
    http.Finish(source);
  }

  std::string Address() const { return http.Origin(); }
  static SourceTraits Traits();
};

/// The view templates of one realm. Checks the settings; contacts nothing.
Result<std::shared_ptr<Source>> MakeSource(Settings settings);

}  // namespace spile::ariba
