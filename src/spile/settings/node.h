#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "spile/core/error.h"
#include "spile/core/text.h"

namespace spile::settings {

/// A YAML value that knows where it was written. Every scalar is text.
struct Node {
  enum class Kind { kNull, kText, kList, kMap };

  Kind kind = Kind::kNull;
  std::string key;  ///< Its name in a map.
  std::string text;
  std::vector<Node> children;
  std::string file;
  int line = 0;
  bool removes = false;  ///< A null that a profile put in the place of a value.

  /// In `{password: ab,cd}`, a comma cuts a secret in two. For `cd`, this is `password`.
  std::string after_secret;

  /// `file:line`.
  std::string Place() const;

  /// Whether the key is a key and its value run together, as in `{password:abc}`.
  bool KeyHoldsValue() const;

  /// Names the key in a message, without what may be part of a secret.
  std::string ShownKey() const;

  /// The child called `name`, or null.
  const Node* Child(std::string_view name) const;

  /// Like `Child`, but a key without a value counts as absent.
  const Node* Find(std::string_view name) const;

  Names Keys() const;
};

/// A `kUsage` error that begins with the node's place.
std::unexpected<Error> FailAt(const Node& node, std::string_view message);

inline constexpr size_t kMaxDepth = 32;

/// These two count an alias as all that it stands for.
inline constexpr size_t kMaxValues = 200'000;
inline constexpr size_t kMaxTextMebibytes = 16;

/// Whether the value of `key`, in the map called `map`, is a secret or may hold one.
using SecretTest = std::function<bool(std::string_view map, std::string_view key)>;

/// Parses one YAML document, expanding aliases and `<<`. No error repeats a value.
Result<Node> ParseYaml(std::string_view text, const std::string& file, const SecretTest& is_secret);

}  // namespace spile::settings
