#include "spile/settings/secret_parts.h"

#include <ranges>

#include "spile/core/credentials.h"
#include "spile/core/redaction.h"
#include "spile/settings/keys.h"
#include "spile/settings/references.h"

namespace spile::settings {
namespace {

/// Whether a parameter of a URL is OData's or SAP's own, and no secret.
bool IsStandard(std::string_view encoded_name) {
  const std::string name = ReplaceAll(ReplaceAll(Lower(encoded_name), "%24", "$"), "%21", "!");
  return name.starts_with('$') || name.starts_with('!') ||
         Contains(
             Names{"sap-client", "sap-language", "sap-statistics", "saml2", "spnego", "search"},
             name);
}

/// The password before a URL's `@`. A proxy needs no scheme, and may take a token for the user.
SecretParts UserInfo(std::string_view text, bool proxy) {
  const size_t slashes = text.find("://");
  if (slashes == std::string_view::npos && !proxy) return {};
  if (slashes != std::string_view::npos) text.remove_prefix(slashes + 3);
  if (!proxy) text = text.substr(0, text.find('/'));
  if (!text.contains('@')) return {};
  text = text.substr(0, text.rfind('@'));
  if (!text.contains(':') && !proxy) return {};
  return {{.value = text.substr(text.find(':') + 1)}};
}

SecretParts InAssignments(std::string_view text, const Names& ends, SecretFinder find) {
  SecretParts parts;
  for (const auto& [name, value] : AssignmentsIn(text, ends)) parts.append_range(find(name, value));
  return parts;
}

bool BlankText(Node& node, SecretFinder find, std::string_view blank, const PartTest& test) {
  bool found = false;
  const std::string masked = MaskReferences(node.text);
  for (const SecretPart& part : find(node.key, masked) | std::views::reverse) {
    if (part.value.empty() || part.value.contains(kReferenceMask) || !test(part)) continue;
    node.text.replace(part.value.data() - masked.data(), part.value.size(), blank);
    found = true;
  }
  return found;
}

}  // namespace

SecretParts WholeSecret(std::string_view /*name*/, std::string_view text) {
  return {{.value = text}};
}

SecretParts SecretsInUrl(std::string_view name, std::string_view text) {
  SecretParts parts = UserInfo(text, /*proxy=*/false);
  if (!parts.empty() || !text.contains('?')) return parts;
  return SecretsInQuery(name, text.substr(text.find('?')));
}

SecretParts SecretsInProxy(std::string_view name, std::string_view text) {
  SecretParts parts = UserInfo(text, /*proxy=*/true);
  return parts.empty() ? SecretsInUrl(name, text) : parts;
}

SecretParts SecretsInQuery(std::string_view /*name*/, std::string_view text) {
  return InAssignments(text, {"&"}, SecretParameter);
}

SecretParts SecretsInRoute(std::string_view /*name*/, std::string_view text) {
  SecretParts parts;
  for (const Assignment& password : RoutePasswordsIn(text)) parts.push_back({{}, password.value});
  return parts;
}

SecretParts SecretsInPlace(std::string_view /*name*/, std::string_view text) {
  SecretParts parts = UserInfo(text, /*proxy=*/false);
  return parts.empty() ? InAssignments(text, {"&", ";", " "}, SecretArgument) : parts;
}

SecretParts SecretParameter(std::string_view name, std::string_view text) {
  if (IsStandard(name)) return {};
  return {{name, text, IsCredential(name) || Contains(Names{"key", "code"}, Lower(name))}};
}

SecretParts SecretArgument(std::string_view name, std::string_view text) {
  return IsCredential(name) ? SecretParts{{name, text}} : SecretParts();
}

void HideSecretParts(const SecretParts& parts) {
  constexpr size_t kMinPassword = 4;
  for (const auto& [name, value, certain] : parts) {
    if (name.empty() || value.size() >= (certain ? kMinPassword : kMinKey)) {
      HideAs(value, kStars);
    } else if (!value.empty()) {
      HideAs(Format("{}={}", name, value), Format("{}={}", name, kStars));
    }
  }
}

bool BlankWrittenSecrets(Node& node, const Key& key, std::string_view blank, const PartTest& test) {
  const bool many = key.shape == Shape::kNamed || node.kind == Node::Kind::kList;
  const MapTypes types = key.maps ? key.maps() : MapTypes();
  bool found = false;
  for (Node& value : many ? std::span(node.children) : std::span(&node, 1)) {
    if (key.secret_parts != nullptr) found |= BlankText(value, key.secret_parts, blank, test);
    for (Node& child : value.children) {
      for (const MapType& type : types) {
        const Key* inner = type.keys.Find(child.key);
        if (inner != nullptr) found |= BlankWrittenSecrets(child, *inner, blank, test);
      }
    }
  }
  return found;
}

}  // namespace spile::settings
