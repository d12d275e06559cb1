#pragma once

#include "spile/settings/keys.h"

namespace spile::settings {

/// Reads one map by its declared keys, and helps with the rules that tie several keys together.
struct MapReader {
  const Node& node;
  Reader& reader;
  const Node* defaults = nullptr;  ///< Gives the keys that `node` does not mention.

  /// Refuses any other key, and then calls `Assign`.
  void Read(const KeyList& keys) const;

  /// Stores the value of each key that is bound and whose requirements hold.
  void Assign(const KeyList& keys) const;

  /// Null if the key is absent or has no value.
  const Node* Find(std::string_view key) const;
  bool IsOwn(std::string_view key) const { return node.Child(key) != nullptr; }

  /// Whether the key holds a reference that this pass does not resolve.
  bool IsPending(std::string_view key) const { return reader.IsPending(Find(key)); }
  bool IsKnown(std::string_view key) const { return Find(key) != nullptr && !IsPending(key); }

  void Require(std::string_view key) const { reader.Require(node, key); }

  /// Rejects the key if it is given. The message follows the key's name.
  void Forbid(std::string_view key, std::string_view message) const;
};

/// Reads a map into a `T` by its `Keys`.
template <typename T>
T ReadMap(const Node& node, Reader& reader, T value = {}) {
  MapReader{node, reader}.Read(value.Keys());
  return value;
}

}  // namespace spile::settings
