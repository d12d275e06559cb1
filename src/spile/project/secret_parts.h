#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "spile/project/node.h"

namespace spile::project {

/// A secret within a value of the project, or what may be one.
struct SecretPart {
  std::string_view name;  ///< Of the parameter that has it, if any.
  std::string_view value;

  /// Otherwise it is a parameter that spile does not know, which may be a gateway's key.
  bool certain = true;
};

/// Whether the value of `key`, in the map called `map`, is a secret or may hold one.
bool MayHoldSecret(std::string_view map, std::string_view key);

/// The parts of `text`, as such a value.
std::vector<SecretPart> SecretPartsOf(std::string_view map, std::string_view key,
                                      std::string_view text);

/// Makes `Redact` hide those parts.
void HideSecretParts(std::string_view map, std::string_view key, std::string_view text);

using PartTest = std::function<bool(const SecretPart&)>;

/// Puts `blank` in the place of each part that is written out below `node` and passes `test`.
/// Returns whether there was one.
bool BlankWrittenSecrets(Node& node, std::string_view blank, const PartTest& test);

}  // namespace spile::project
