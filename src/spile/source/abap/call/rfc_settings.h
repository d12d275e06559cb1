#pragma once

#include <optional>
#include <string>

#include "spile/settings/map_reader.h"

namespace spile::abap {

struct SncSettings {
  std::string partner;  ///< The SNC name of the SAP system.
  std::string name;     ///< Our own; empty for the library's default.
  std::string library;
  std::string qop;

  settings::KeyList Keys() {
    settings::KeyList keys;
    keys.Text("partner", partner).Required().Trimmed().Help("SAP's SNC name.");
    keys.Text("name", name).Trimmed().Help("Your own SNC name.");
    keys.Path("library", library).Help("The path of the SNC library.");
    keys.Choice("qop", qop, {"1", "2", "3", "8", "9"}).Help("The quality of protection.");
    return keys;
  }
};

/// How to reach a system over RFC: one application server, or a logon group.
struct RfcSettings {
  std::string ashost;
  std::string sysnr;

  std::string mshost;
  std::string msserv;
  std::string sysid;
  std::string group;

  std::string saprouter;
  std::optional<SncSettings> snc;
  std::string library;  ///< The path of libsapnwrfc.so; empty to search the usual places.

  /// Tells this system from any other, without the passwords of its SAProuters.
  std::string Address() const;

  settings::KeyList Keys() {
    using enum settings::Access;
    settings::KeyList keys;
    const auto route = [&](std::string_view name, std::string& target) -> settings::Key& {
      return keys.Text(name, target).Trimmed().NamesPlace().SecretWithin(settings::SecretsInRoute);
    };
    const auto is_number = [](std::string_view text) { return settings::HasDigits(text, 2); };
    const auto read_snc = [](const auto& node, auto& reader) {
      return settings::ReadMap<SncSettings>(node, reader);
    };
    route("ashost", ashost)
        .Insists()
        .Console(kRoute, "Application server")
        .Help("For RFC: one application server.");
    route("sysnr", sysnr)
        .Required()
        .With("ashost")
        .Check(is_number, "a system number has two digits, such as 00")
        .Console(kRoute, "System number", "00")
        .Help("The two-digit number of `ashost`.");
    route("mshost", mshost)
        .Insists()
        .Console(kRoute, "Message server")
        .Folded()
        .Help("For RFC: a message server, in place of `ashost`.");
    route("msserv", msserv).Console(kRoute).Help("The port of `mshost`, in place of `sysid`.");
    route("sysid", sysid)
        .Console(kRoute, "System ID")
        .Folded()
        .Help("The system's ID, for `mshost`.");
    route("group", group)
        .Default("PUBLIC")
        .Console(kRoute, "Logon group")
        .Folded()
        .Help("The logon group, for `mshost`.");
    route("saprouter", saprouter)
        .Console(kRoute, "SAProuter")
        .Folded()
        .Help("For RFC: a route, such as `/H/router.example.com/S/3299`.");
    keys.Custom("snc", snc, read_snc)
        .Of<SncSettings>("snc", &SncSettings::Keys)
        .Help("Encrypts RFC, which is otherwise plain. Without `user`, it also logs on.");
    keys.Path("library", library)
        .Help(
            "The path of `libsapnwrfc.so`. By default it is in `$SAPNWRFC_HOME/lib` or, without "
            "that variable, on the library path.");
    return keys;
  }
};

}  // namespace spile::abap
