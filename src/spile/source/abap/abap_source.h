#pragma once

#include <memory>
#include <optional>
#include <string>

#include "spile/http/settings.h"
#include "spile/source/abap/call/rfc_settings.h"
#include "spile/source/traits.h"
#include "spile/storage/store_keys.h"

namespace spile::abap {

enum class ReaderKind { kAddon, kReadTable };

struct Settings {
  /// Its `url` is a system's root, and `client` and `language` are among its parameters too. Over
  /// RFC, only its name, user, password, limits and state apply.
  http::Settings http;
  bool over_rfc = false;
  RfcSettings rfc;

  ReaderKind reader = ReaderKind::kAddon;
  std::string function;  ///< Replaces the reader's usual function.
  std::string client;
  std::string language;
  std::string timezone;
  int page_size = 20'000;  ///< The most rows to ask for at once.
  bool aged_rows = false;  ///< The add-on also reads rows that data aging has moved to history.

  /// If set, the add-on uploads its pages there. It is in an object store.
  std::optional<Store> staging;
  bool push = false;

  /// The keys of the other transport are not read, so that a profile can switch to it.
  settings::KeyList Keys() {
    using enum settings::Access;
    const auto is_function = [](std::string_view name) {
      return name.empty() || (name.size() <= 30 && settings::IsMadeOf(name, "_/"));
    };
    settings::KeyList keys;
    keys.Choice("reader", reader, {"addon", "read_table"})
        .Console(kTuning, "Reader")
        .Options({"spile's add-on", "RFC_READ_TABLE"})
        .Help(
            "`addon` is spile's own, installed in SAP. `read_table` needs nothing installed, but "
            "is slower and cannot read everything.");
    keys.Choice("via", over_rfc, {"http", "rfc"})
        .NamesPlace()
        .Console(kRoute, "Transport")
        .Options({"HTTP", "RFC"})
        .Help("How SAP is reached. The keys of the other way are not used.");
    keys.Append(http.AddressKeys().When("via", {"http"}));
    keys.Append(rfc.Keys().When("via", {"rfc"}));
    keys.Append(http.SapKeys(timezone));
    keys.At("auth").When("via", {"http"});
    keys.At("client").Required().Help("Three digits. SAP's default client would be mostly empty.");
    keys.At("timezone")
        .Folded()
        .Help("By default SAP's own. Needed only if `spile check` says that it is unknown.");
    keys.Text("function", function)
        .Trimmed()
        .Check(is_function, "it is not the name of a function module")
        .Console(kRoute, "Function")
        .Folded()
        .Help(
            "Replaces `RFC_READ_TABLE` with one that has its parameters, such as "
            "`/SAPDS/RFC_READ_TABLE2` or `/BODS/RFC_READ_TABLE2`. For the add-on over RFC, it "
            "replaces `ZSPILE_CALL`.");
    keys.Integer("page_size", page_size, 1, 1'000'000)
        .Console(kTuning)
        .Help("The most rows in a page. A wide table gets fewer, and `read_table` at most 5,000.");
    keys.Boolean("aged_rows", aged_rows)
        .Help(
            "Lets the add-on also read the rows that data aging has moved to history. SAP may then "
            "load old partitions into memory.");
    keys.Boolean("push", push).Help("Lets the add-on upload its pages to `staging`.");
    keys.Add("staging")
        .Of([] { return settings::MapTypes{{"store", StoreKeys()}}; })
        .Help("The cloud store that the add-on pushes to.");
    keys.Append(http.RequestKeys());
    return keys;
  }

  void Finish(const settings::MapReader& source);
  std::string Address() const { return over_rfc ? rfc.Address() : http.Origin(); }
  static SourceTraits Traits() { return {.abap_tables = true}; }
};

/// Contacts nothing, and loads no library, until the source is used.
Result<std::shared_ptr<Source>> MakeSource(Settings settings);

}  // namespace spile::abap
