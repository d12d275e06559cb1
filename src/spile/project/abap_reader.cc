#include "spile/project/abap_reader.h"

#include <algorithm>

#include "spile/project/source_reader.h"
#include "spile/project/store_reader.h"
#include "spile/source/abap/table/dictionary.h"

namespace spile::project {
namespace {

const Names kOwnKeys = {"reader", "via",     "function", "ashost",    "sysnr",
                        "mshost", "msserv",  "sysid",    "saprouter", "group",
                        "snc",    "library", "push",     "staging"};

std::string TextOf(const Node& map, std::string_view key, Reader& reader) {
  return std::string(Trim(reader.Text(map.Find(key)).value_or("")));
}

abap::SncSettings ReadSnc(const Node& snc, Reader& reader) {
  reader.Expect(snc, {"partner", "name", "library", "qop"});
  reader.Require(snc, "partner");
  return {.partner = TextOf(snc, "partner", reader),
          .name = TextOf(snc, "name", reader),
          .library = reader.Path(snc.Find("library")),
          .qop = reader.Choice(snc.Find("qop"), {"1", "2", "3", "8", "9"}).value_or("")};
}

abap::RfcSettings ReadRoute(const Node& source, Reader& reader) {
  const auto text = [&](std::string_view key) { return TextOf(source, key, reader); };
  abap::RfcSettings rfc{text("ashost"), text("sysnr"), text("mshost"),   text("msserv"),
                        text("sysid"),  text("group"), text("saprouter")};
  if (source.Find("mshost") == nullptr) {
    if (source.Find("ashost") == nullptr) {
      reader.Reject(source, "`via: rfc` needs 'ashost' with 'sysnr', or 'mshost' with 'sysid'");
    }
    const Node* sysnr = reader.Require(source, "sysnr");
    if (reader.Text(sysnr) && (rfc.sysnr.size() != 2 || !std::ranges::all_of(rfc.sysnr, IsDigit))) {
      reader.RejectValue(*sysnr, "a system number has two digits, such as 00");
    }
  } else if (const Node* ashost = source.Find("ashost")) {
    reader.Reject(*ashost, "give either 'ashost' or 'mshost'");
  } else if (source.Find("msserv") == nullptr) {
    reader.Require(source, "sysid");
  }
  if (!rfc.mshost.empty() && rfc.group.empty()) rfc.group = "PUBLIC";
  return rfc;
}

void ReadRfc(const Node& source, Reader& reader, abap::Settings& settings) {
  abap::RfcSettings& rfc = settings.rfc.emplace(ReadRoute(source, reader));
  rfc.library = reader.Path(source.Find("library"));
  if (const Node* snc = source.Find("snc")) rfc.snc = ReadSnc(*snc, reader);
  if (const Node* auth = source.Find("auth"); reader.Text(auth).value_or("basic") != "basic") {
    reader.Reject(*auth, "over RFC, the logon is by 'user' and 'password', or by 'snc'");
  }
  if (!rfc.snc) reader.Require(source, "user");
  settings.http = ReadConnection(source, reader);
}

std::string ReadFunction(const Node& source, Reader& reader) {
  std::string name = abap::Upper(TextOf(source, "function", reader));
  const auto allowed = [](char c) {
    return (c >= 'A' && c <= 'Z') || IsDigit(c) || c == '_' || c == '/';
  };
  if (name.size() > 30 || !std::ranges::all_of(name, allowed)) {
    reader.RejectValue(*source.Find("function"), "it is not the name of a function module");
  }
  return name;
}

/// With `push: false`, `staging` is left alone, so that a profile can switch.
void ReadPush(const Node& source, Reader& reader, abap::Settings& settings) {
  const Node* push = source.Find("push");
  if (const Node* staging = source.Find("staging"); staging != nullptr && push == nullptr) {
    reader.Reject(*staging, "'staging' needs `push: true`");
  }
  if (push == nullptr || !reader.Boolean(push).value_or(false)) return;
  if (settings.reader != abap::ReaderKind::kAddon) {
    reader.Reject(*push, "only the add-on can push, not `reader: read_table`");
  }
  const Node* staging = reader.Require(source, "staging");
  if (staging == nullptr) return;
  reader.Expect(*staging, StoreKeys());
  const Store& store = settings.staging.emplace(ReadStore(*staging, reader));
  if (!store.path.empty() && !store.access) {
    reader.Reject(*staging, "'staging' needs a 'path' that begins with s3://, abfss:// or az://");
  }
  if (const Node* token = staging->Find("sas_token")) {
    reader.Reject(*token,
                  "a SAS cannot sign an upload, and must not enter SAP itself; give 'staging' an "
                  "'account_key' or a service principal");
  }
}

}  // namespace

abap::Settings ReadAbapSource(const Node& source, Reader& reader) {
  Names keys = SourceKeys();
  std::erase(keys, "format");
  keys.append_range(kOwnKeys);
  reader.Expect(source, keys, {"params", "limits"});
  abap::Settings settings;
  if (reader.Choice(source.Find("reader"), {"addon", "read_table"}) == "read_table") {
    settings.reader = abap::ReaderKind::kReadTable;
  }
  // The keys of the other way are left alone, so that a profile can switch to it.
  const Node* via = source.Find("via");
  const auto way = reader.Choice(via, {"http", "rfc"});
  for (const char* key : {"ashost", "mshost"}) {
    const Node* host = source.Find(key);
    if (host != nullptr && via == nullptr)
      reader.Reject(*host, Format("'{}' needs `via: rfc`", key));
  }
  if (way == "rfc") {
    ReadRfc(source, reader, settings);
  } else if (way || via == nullptr) {
    settings.http = ReadHttp(source, reader);
  }
  ReadPush(source, reader, settings);
  settings.function = ReadFunction(source, reader);
  // Left to SAP, the client would be the system's default, whose tables are mostly empty.
  settings.client = reader.Text(reader.Require(source, "client")).value_or("");
  settings.language = TextOf(source, "language", reader);
  settings.page_size = static_cast<int>(
      reader.Integer(source.Find("page_size"), 1, 1'000'000).value_or(settings.page_size));
  return settings;
}

std::string RfcAddressOf(const Node& source, Reader& reader) {
  return TextOf(source, "via", reader) == "rfc" ? ReadRoute(source, reader).Address() : "";
}

}  // namespace spile::project
