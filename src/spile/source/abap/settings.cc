#include "spile/source/abap/abap_source.h"
#include "spile/source/abap/table/dictionary.h"

namespace spile::abap {
namespace {

void FinishRfc(const settings::MapReader& source, RfcSettings& rfc) {
  if (source.Find("mshost") != nullptr) {
    source.Forbid("ashost", "is one host too many; give either 'ashost' or 'mshost'");
    if (source.Find("msserv") == nullptr) source.Require("sysid");
    if (rfc.group.empty()) rfc.group = RfcSettings().Keys().At("group").usual;
  } else if (rfc.ashost.empty() && !source.IsPending("ashost")) {
    source.reader.Reject(source.node,
                         "`via: rfc` needs 'ashost' with 'sysnr', or 'mshost' with 'sysid'");
  }
  if (source.reader.Word(source.Find("auth")).value_or("basic") != "basic") {
    source.Forbid("auth", "does not apply over RFC; log on by 'user' and 'password', or by 'snc'");
  }
  if (!rfc.snc) source.Require("user");
}

std::optional<Store> ReadStaging(const settings::MapReader& source) {
  const settings::Node* node = source.reader.Require(source.node, "staging");
  if (node == nullptr) return std::nullopt;
  const settings::MapReader staging{*node, source.reader};
  staging.Read(StoreKeys());
  Store store = ReadStore(staging);
  if (!store.path.empty() && !store.access) {
    source.Forbid("staging", "needs a 'path' that begins with s3://, abfss:// or az://");
  }
  staging.Forbid("sas_token",
                 "cannot sign an upload, and must not enter SAP itself; give 'staging' an "
                 "'account_key' or a service principal");
  return store;
}

}  // namespace

void Settings::Finish(const settings::MapReader& source) {
  if (over_rfc) FinishRfc(source, rfc);
  if (!source.IsPending("via")) http.Finish(source);
  // With `push: false`, `staging` is not read, so that a profile can switch.
  if (source.Find("push") == nullptr) source.Forbid("staging", "needs `push: true`");
  if (push && reader != ReaderKind::kAddon) {
    source.Forbid("push", "contradicts `reader: read_table`, since only the add-on can push");
  }
  if (push) staging = ReadStaging(source);
  function = Upper(function);
  client = http.client;
  language = Trim(http.language);
}

}  // namespace spile::abap
