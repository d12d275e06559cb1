#include "spile/project/store_reader.h"

#include <algorithm>

#include "spile/http/url.h"
#include "spile/project/files.h"
#include "spile/storage/store_access.h"

namespace spile::project {
namespace {

using Service = StoreAccess::Service;

const Names kRemoteKeys = {"endpoint", "insecure_http", "ca_file", "cache_mb", "auth"};
const Names kS3Keys = {"region", "access_key_id", "secret_access_key", "session_token"};
const Names kAzureKeys = {"account",   "account_key",   "sas_token",    "tenant_id",
                          "client_id", "client_secret", "authority_url"};

/// A store's URL, taken apart.
struct StoreUrl {
  Service service = Service::kS3;
  std::string root;
  std::string bucket;
  std::string host;  ///< Of Azure's Blob service, if the URL names it.
  std::string folder;
};

/// Whether `text` has only letters, digits and `signs`.
bool IsMadeOf(std::string_view text, std::string_view signs) {
  return !text.empty() && std::ranges::all_of(Lower(text), [&](char c) {
    return IsDigit(c) || (c >= 'a' && c <= 'z') || signs.contains(c);
  });
}

/// No error repeats the URL, which may hold a secret by mistake.
Result<StoreUrl> ParseStoreUrl(std::string_view text) {
  if (text.contains('?')) {
    return Fail(ErrorKind::kUsage, "a URL here has no query; a SAS goes into 'sas_token'");
  }
  const size_t mark = text.find("://");
  std::string scheme = Lower(text.substr(0, mark));
  const std::string_view rest = text.substr(mark + 3);
  Names names = Split(scheme == "https" ? http::Decode(rest) : rest, '/');
  std::erase(names, "");
  // Azure's and Fabric's portals show https://HOST/CONTAINER/FOLDER.
  if (scheme == "https" && names.size() > 1 &&
      (names[0].contains(".dfs.") || names[0].contains(".blob."))) {
    names[1] += "@" + names[0];
    names.erase(names.begin());
    scheme = "abfss";
  }
  const bool s3 = scheme == "s3" || scheme == "s3a";
  if (names.empty() || !(s3 || Contains(Names{"abfss", "abfs", "az", "wasbs"}, scheme))) {
    return Fail(ErrorKind::kUsage,
                "write s3://BUCKET/FOLDER, abfss://CONTAINER@HOST/FOLDER or az://CONTAINER/FOLDER");
  }
  if (Contains(names, "..") || Contains(names, ".")) {
    return Fail(ErrorKind::kUsage, "a URL here has no . or .. among its folders");
  }
  const Names place = Split(names[0], '@');
  const bool hosted = !s3 && place.size() == 2 && IsMadeOf(place[1], ".-");
  if ((place.size() > 1 && !hosted) || !IsMadeOf(place[0], s3 ? "._-" : "._-$ ")) {
    return Fail(ErrorKind::kUsage, "the URL names no {}; a logon has keys of its own",
                s3 ? "bucket" : "container");
  }
  return StoreUrl{s3 ? Service::kS3 : Service::kAzure, scheme + "://" + names[0], place[0],
                  hosted ? ReplaceAll(Lower(place[1]), ".dfs.", ".blob.") : "",
                  Join(std::span(names).subspan(1), "/")};
}

class AccessReader {
 public:
  AccessReader(const Node& map, Reader& reader) : map_(map), reader_(reader) {}

  void Forbid(const Names& keys, std::string_view reason) {
    for (const std::string& key : keys) {
      if (const Node* node = map_.Find(key)) reader_.Reject(*node, Format("'{}' {}", key, reason));
    }
  }

  StoreAccess Read(const StoreUrl& url) {
    access_ = {.service = url.service, .root = url.root, .bucket = url.bucket};
    access_.platform = reader_.Choice(map_.Find("auth"), {"keys", "platform"}) == "platform";
    access_.ca_file = reader_.Path(map_.Find("ca_file"));
    if (reader_.in_use() && !access_.ca_file.empty() && !Exists(access_.ca_file)) {
      reader_.RejectValue(*map_.Find("ca_file"), "there is no such file");
    }
    if (const auto size = reader_.Integer(map_.Find("cache_mb"), 0, int64_t{1} << 30)) {
      access_.cache_bytes = *size << 20;
    }
    const auto endpoint = Address("endpoint");
    access_.loopback = endpoint && endpoint->IsLoopback();
    if (endpoint) access_.endpoint = endpoint->origin + endpoint->path;
    while (access_.endpoint.ends_with('/')) access_.endpoint.pop_back();
    if (url.service == Service::kS3) {
      ReadS3();
    } else {
      ReadAzure(url.host, endpoint && endpoint->IsLoopback() && endpoint->path == "/");
    }
    return access_;
  }

 private:
  /// Text that goes into a host name or a header.
  std::string Word(std::string_view key, std::string_view signs) {
    const auto text = reader_.Text(map_.Find(key));
    std::string word(Trim(text.value_or("")));
    if (text && !IsMadeOf(word, signs)) {
      reader_.Reject(*map_.Find(key), Format("'{}' is empty, or has signs that it cannot", key));
    }
    return word;
  }

  Secret Hidden(std::string_view key) {
    const Secret given = reader_.Hidden(map_.Find(key));
    Secret secret{std::string(Trim(given.Reveal()))};
    if (reader_.in_use() && map_.Find(key) != nullptr &&
        (secret.empty() || secret.Reveal().find_first_of("\r\n") != std::string::npos)) {
      reader_.Reject(*map_.Find(key), Format("'{}' must be one line, and not empty", key));
    }
    return secret;
  }

  std::optional<http::Url> Address(std::string_view key) {
    const Node* node = map_.Find(key);
    const auto text = reader_.Text(node);
    if (!text) return std::nullopt;
    const auto url = http::ParseUrl(*text);
    if (!url || !url->query.empty()) {
      reader_.Reject(
          *node, Format("'{}': {}", key, url ? "a URL here has no query" : url.error().message));
      return std::nullopt;
    }
    const Node* insecure = map_.Find("insecure_http");
    if (url->origin.starts_with("http:") && !url->IsLoopback() &&
        !reader_.Boolean(insecure).value_or(insecure != nullptr)) {
      reader_.Reject(*node, Format("'{}' is plain HTTP, which anyone on the way can read; use "
                                   "https://, or set `insecure_http: true`",
                                   key));
    }
    return *url;
  }

  /// Whether a logon is to be read from the keys. Rejects none, and more than one.
  bool ChooseLogon(const Names& ways, std::string_view advice) {
    const auto given = std::ranges::count_if(
        ways, [&](const std::string& key) { return map_.Find(key) != nullptr; });
    const Node* auth = map_.Find("auth");
    if (auth != nullptr && !reader_.Text(auth)) return false;
    if (given + (access_.platform ? 1 : 0) != 1) {
      reader_.Reject(map_, Format("{} needs exactly one logon: {}, or `auth: platform`",
                                  Quote(Abbreviate(map_.key)), advice));
    }
    return !access_.platform;
  }

  void ReadS3() {
    Forbid(kAzureKeys, "is for Azure, not S3");
    access_.region = map_.Find("region") != nullptr ? Lower(Word("region", "-_")) : "us-east-1";
    // A dot in the host name would not match the certificate.
    access_.path_style = !access_.endpoint.empty() || access_.bucket.contains('.');
    if (access_.endpoint.empty()) {
      access_.endpoint = Format("https://s3.{}.amazonaws.com{}", access_.region,
                                access_.region.starts_with("cn-") ? ".cn" : "");
    }
    if (!ChooseLogon({"access_key_id"}, "'access_key_id' with 'secret_access_key'")) return;
    reader_.Require(map_, "secret_access_key");
    access_.access_key_id = Word("access_key_id", "-_.@+:$");
    access_.secret_access_key = Hidden("secret_access_key");
    access_.session_token = Hidden("session_token");
  }

  void ReadAzure(const std::string& host, bool emulator) {
    Forbid(kS3Keys, "is for S3, not Azure");
    if (host.empty()) reader_.Require(map_, "account");
    access_.account =
        map_.Find("account") != nullptr ? Word("account", "") : host.substr(0, host.find('.'));
    if (emulator) access_.endpoint += "/" + access_.account;
    if (access_.endpoint.empty()) {
      access_.endpoint =
          "https://" + (host.empty() ? access_.account + ".blob.core.windows.net" : host);
    }
    if (!ChooseLogon({"account_key", "sas_token", "client_secret"},
                     "'account_key', 'sas_token', 'tenant_id' with 'client_id' and "
                     "'client_secret'")) {
      return;
    }
    access_.account_key = Hidden("account_key");
    if (!access_.account_key.empty() && (access_.account_key.Reveal().size() % 4 != 0 ||
                                         !IsMadeOf(access_.account_key.Reveal(), "+/="))) {
      reader_.Reject(*map_.Find("account_key"), "'account_key' is not Base64; copy the whole key");
    }
    ReadSas();
    if (map_.Find("client_secret") == nullptr) return;
    for (const char* key : {"tenant_id", "client_id"}) reader_.Require(map_, key);
    access_.tenant_id = Word("tenant_id", ".-");
    access_.client_id = Word("client_id", ".-");
    access_.client_secret = Hidden("client_secret");
    const auto authority = Address("authority_url");
    access_.authority_url = authority ? authority->origin : "https://login.microsoftonline.com";
  }

  void ReadSas() {
    const Secret given = Hidden("sas_token");
    if (given.empty()) return;
    // Portals offer it with a leading `?`, and as a whole URL.
    access_.sas_token = Secret(given.Reveal().substr(given.Reveal().find('?') + 1));
    for (const std::string& field : Split(access_.sas_token.Reveal(), '&')) {
      if (!field.starts_with("sig=")) continue;
      const Secret signature(field.substr(4));
      return;
    }
    reader_.Reject(*map_.Find("sas_token"), "'sas_token' has no `sig=`; copy the whole token");
  }

  const Node& map_;
  Reader& reader_;
  StoreAccess access_;
};

}  // namespace

const Names& StoreKeys() {
  static const Names keys = [] {
    Names all = {"path"};
    for (const Names& some : {kRemoteKeys, kS3Keys, kAzureKeys}) all.append_range(some);
    return all;
  }();
  return keys;
}

Store ReadStore(const Node& map, Reader& reader) {
  const Node* path = reader.Require(map, "path");
  const auto text = reader.Text(path);
  if (!text) return {};
  AccessReader access(map, reader);
  if (!text->contains("://")) {
    // A profile may put a local folder in the place of a store, and leave the store's keys.
    for (const std::string& key : StoreKeys()) {
      const Node* node = map.Find(key);
      if (key == "path" || node == nullptr || node->file != path->file) continue;
      access.Forbid({key}, "needs a 'path' that begins with s3://, abfss:// or az://");
    }
    return {.path = reader.Path(path)};
  }
  const auto url = ParseStoreUrl(Trim(*text));
  if (!url) {
    reader.Reject(*path, "'path': " + url.error().message);
    return {};
  }
  return {.path = url->folder.empty() ? url->root : url->root + "/" + url->folder,
          .access = std::make_shared<StoreAccess>(access.Read(*url))};
}

}  // namespace spile::project
