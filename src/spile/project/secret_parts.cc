#include "spile/project/secret_parts.h"

#include <algorithm>
#include <ranges>

#include "spile/core/credentials.h"
#include "spile/core/redaction.h"
#include "spile/http/url.h"
#include "spile/project/references.h"

namespace spile::project {
namespace {

const Names kSecretKeys = {"password",          "key_password", "private_key_password",
                           "client_secret",     "api_key",      "session_token",
                           "secret_access_key", "account_key",  "sas_token"};
const Names kUrlKeys = {"url", "token_url", "proxy", "webhook"};
const Names kRouteKeys = {"saprouter", "ashost", "mshost"};

/// People paste connection strings into these.
const Names kPlaceKeys = {"host", "database", "account", "endpoint", "path"};

/// The keys of these maps are columns, which may be called anything.
const Names kColumnMaps = {"rename", "types", "columns"};

/// The keys of these are the user's names for things, which may be anything too.
const Names kNamingMaps = {"sources", "destinations", "jobs", "tables"};

/// Whether a parameter of a URL is OData's or SAP's own, and no secret.
bool IsStandard(std::string_view encoded_name) {
  const std::string name = Lower(http::Decode(encoded_name));
  return name.starts_with('$') || name.starts_with('!') ||
         Contains(
             Names{"sap-client", "sap-language", "sap-statistics", "saml2", "spnego", "search"},
             name);
}

void AddParameter(const Assignment& parameter, std::vector<SecretPart>& parts) {
  const auto& [name, value] = parameter;
  if (IsStandard(name)) return;
  parts.push_back({name, value, IsCredential(name) || Contains(Names{"key", "code"}, Lower(name))});
}

/// The password before a URL's `@`. A proxy needs no scheme, and may take a token for the user.
void AddUserInfo(std::string_view text, bool proxy, std::vector<SecretPart>& parts) {
  const size_t slashes = text.find("://");
  if (slashes == std::string_view::npos && !proxy) return;
  if (slashes != std::string_view::npos) text.remove_prefix(slashes + 3);
  if (!proxy) text = text.substr(0, text.find('/'));
  if (!text.contains('@')) return;
  text = text.substr(0, text.rfind('@'));
  if (text.contains(':') || proxy) parts.push_back({.value = text.substr(text.find(':') + 1)});
}

}  // namespace

bool MayHoldSecret(std::string_view map, std::string_view key) {
  return map == "params" || map == "parameters" || key == "query" || Contains(kSecretKeys, key) ||
         Contains(kUrlKeys, key) || Contains(kRouteKeys, key) || Contains(kPlaceKeys, key);
}

std::vector<SecretPart> SecretPartsOf(std::string_view map, std::string_view key,
                                      std::string_view text) {
  std::vector<SecretPart> parts;
  if (map == "params") {
    AddParameter({key, text}, parts);
  } else if (map == "parameters") {
    if (IsCredential(key)) parts.push_back({key, text});
  } else if (Contains(kSecretKeys, key)) {
    parts.push_back({.value = text});
  } else if (Contains(kRouteKeys, key)) {
    for (const Assignment& password : RoutePasswordsIn(text)) parts.push_back({{}, password.value});
  } else if (key == "query") {
    for (const Assignment& option : AssignmentsIn(text, {"&"})) AddParameter(option, parts);
  } else if (Contains(kUrlKeys, key)) {
    AddUserInfo(text, key == "proxy", parts);
    if (!parts.empty() || !text.contains('?')) return parts;
    const std::string_view query = text.substr(text.find('?'));
    for (const Assignment& option : AssignmentsIn(query, {"&"})) AddParameter(option, parts);
  } else if (Contains(kPlaceKeys, key)) {
    AddUserInfo(text, /*proxy=*/false, parts);
    if (!parts.empty()) return parts;
    for (const auto& [name, value] : AssignmentsIn(text, {"&", ";", " "})) {
      if (IsCredential(name)) parts.push_back({name, value});
    }
  }
  return parts;
}

void HideSecretParts(std::string_view map, std::string_view key, std::string_view text) {
  constexpr size_t kMinPassword = 4;
  if (Contains(kColumnMaps, map)) return;
  for (const auto& [name, value, certain] : SecretPartsOf(map, key, text)) {
    if (name.empty() || value.size() >= (certain ? kMinPassword : kMinKey)) {
      HideAs(value, kStars);
    } else if (!value.empty()) {
      HideAs(Format("{}={}", name, value), Format("{}={}", name, kStars));
    }
  }
}

bool BlankWrittenSecrets(Node& node, std::string_view blank, const PartTest& test) {
  bool found = false;
  for (Node& child : node.children) {
    if (Contains(kColumnMaps, child.key) && !Contains(kNamingMaps, node.key)) continue;
    found = BlankWrittenSecrets(child, blank, test) || found;
    const std::string masked = MaskReferences(child.text);
    for (const SecretPart& part :
         SecretPartsOf(node.key, child.key, masked) | std::views::reverse) {
      if (part.value.empty() || part.value.contains(kReferenceMask) || !test(part)) continue;
      child.text.replace(part.value.data() - masked.data(), part.value.size(), blank);
      found = true;
    }
  }
  return found;
}

}  // namespace spile::project
