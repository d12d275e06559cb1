#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include "spile/core/secret.h"
#include "spile/destination/database/settings.h"
#include "spile/destination/destination.h"

namespace spile::postgres {

struct Settings {
  std::string host;  ///< One name or address, or the folder of a Unix socket.
  int port = 5432;
  std::string database;
  std::string user;
  Secret password;
  std::string sslmode;  ///< libpq's. If empty, "prefer" on this machine and else "verify-full".
  std::string ca_file;  ///< If empty, the system's certificates.
  database::DatabaseSettings placement;

  settings::KeyList Keys() {
    using enum settings::Access;
    const auto is_host = [](std::string_view text) {
      const bool has_more = text.contains('/') || std::ranges::count(text, ':') == 1;
      return !text.empty() && text.find_first_of(",@") == std::string_view::npos &&
             (text.starts_with('/') || !has_more);
    };
    // Over a socket file, the server may admit the machine's own account.
    const auto no_socket = [](std::string_view text) -> std::string_view {
      return settings::IsMadeOf(text, ".-_:") ? "" : "a 'host' other than one name or address";
    };
    settings::KeyList keys;
    keys.Text("host", host)
        .Required()
        .Trimmed()
        .NamesPlace()
        .SecretWithin(settings::SecretsInPlace)
        .Check(is_host, "it is one name or address, with no scheme, user or port")
        .Console(kRoute, "Host")
        .ConsoleRule(no_socket)
        .Help("One name or address, or the folder of a Unix socket.");
    keys.Integer("port", port, 1, 65'535)
        .NamesPlace()
        .Console(kRoute, "Port")
        .Help("The server's port.");
    database::DeclareLogon(keys, database, user, password);
    keys.At("password")
        .Help(
            "If it is given, the server must ask for it. Leave it out for `trust`, `peer` or "
            "`ident`.");
    keys.Choice("sslmode", sslmode, {"verify-full", "verify-ca", "require", "prefer", "disable"})
        .Console(kRoute, "SSL mode")
        .Folded()
        .Help("By default `verify-full`, or `prefer` for this machine if there is no `ca_file`.");
    keys.Path("ca_file", ca_file).Help("The server's authority, as PEM. By default the system's.");
    return keys;
  }

  void Finish(const settings::MapReader& /*map*/, const ProjectSite& site) {
    placement = database::DatabaseSettings::Of(site);
  }
};

/// Contacts nothing yet.
Result<std::shared_ptr<Destination>> MakeDestination(const Settings& settings);

}  // namespace spile::postgres
