#pragma once

#include <memory>
#include <optional>
#include <string>

#include "spile/http/settings.h"
#include "spile/source/traits.h"

namespace spile::odata {

enum class WireFormat { kJson, kAtom };

struct Settings {
  /// Its `url` is a system's root or one service. `client` and `language` are among its parameters,
  /// as `sap-client` and `sap-language`.
  http::Settings http;
  bool c4c = false;
  std::string timezone;
  int page_size = 5000;                   ///< The most rows to ask for at once.
  WireFormat format = WireFormat::kJson;  ///< What to ask a v2 service for; either is read.

  settings::KeyList Keys() {
    using enum settings::Access;
    settings::KeyList keys = http.AddressKeys();
    keys.Append(http.SapKeys(timezone));
    keys.Integer("page_size", page_size, 1, 1'000'000)
        .Console(kTuning)
        .Help("The most rows to ask for at once.");
    keys.Choice("format", format, {"json", "atom"})
        .Console(kTuning)
        .Help("What to ask a v2 service for.");
    keys.Append(http.RequestKeys());
    return keys;
  }

  void Finish(const settings::MapReader& source) { http.Finish(source); }
  std::string Address() const { return http.Origin(); }
  static SourceTraits Traits() { return {}; }
};

inline std::optional<std::string> ClientOf(const Settings& settings) {
  for (const auto& [name, value] : settings.http.parameters) {
    if (name == "sap-client") return value;
  }
  return std::nullopt;
}

inline constexpr std::string_view kNoClient =
    "no `client`, so SAP answers from its default client, which often holds no data; add one, "
    "such as `client: \"100\"`";

/// Contacts nothing until the source is used.
Result<std::shared_ptr<Source>> MakeSource(Settings settings);

}  // namespace spile::odata
