#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "spile/settings/node.h"

namespace spile::settings {

struct Key;

/// A secret within a value of the project, or what may be one.
struct SecretPart {
  std::string_view name;  ///< Of the parameter that has it, if any.
  std::string_view value;

  /// Otherwise it is a parameter that spile does not know, which may be a gateway's key.
  bool certain = true;
};

using SecretParts = std::vector<SecretPart>;

/// Finds the secrets in the `text` of a key, or of a map's entry, called `name`.
using SecretFinder = SecretParts (*)(std::string_view name, std::string_view text);

SecretParts WholeSecret(std::string_view name, std::string_view text);
SecretParts SecretsInUrl(std::string_view name, std::string_view text);
SecretParts SecretsInProxy(std::string_view name, std::string_view text);
SecretParts SecretsInQuery(std::string_view name, std::string_view text);
SecretParts SecretsInRoute(std::string_view name, std::string_view text);

/// For a host, path or the like, into which people paste connection strings.
SecretParts SecretsInPlace(std::string_view name, std::string_view text);

/// For a parameter of a URL. One that spile does not know may be a secret.
SecretParts SecretParameter(std::string_view name, std::string_view text);

/// For an argument of a view or function. It is a secret only if its name says so.
SecretParts SecretArgument(std::string_view name, std::string_view text);

/// Makes `Redact` hide the parts.
void HideSecretParts(const SecretParts& parts);

using PartTest = std::function<bool(const SecretPart&)>;

/// Puts `blank` in the place of each part that is written out in `node`, a value of `key`, and
/// passes `test`. Returns whether there was one. A map's `type` is not heeded, since a profile
/// may change it.
bool BlankWrittenSecrets(Node& node, const Key& key, std::string_view blank, const PartTest& test);

}  // namespace spile::settings
