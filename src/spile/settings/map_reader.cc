#include "spile/settings/map_reader.h"

#include <algorithm>

namespace spile::settings {
namespace {

bool IsInUse(const Key& key, const KeyList& keys, const MapReader& map) {
  return std::ranges::all_of(key.requirements, [&](const Requirement& requirement) {
    const Key* other = keys.Find(requirement.key);
    const Node* node = IsInUse(*other, keys, map) ? map.Find(other->name) : nullptr;
    if (requirement.test == Requirement::Test::kAbsent) return node == nullptr;
    if (requirement.test == Requirement::Test::kGiven) {
      return node != nullptr && (node->kind != Node::Kind::kText || map.reader.Word(node) != "");
    }
    const auto value = node != nullptr ? map.reader.Word(node) : other->usual;
    return value && std::ranges::any_of(requirement.prefixes, [&](const std::string& prefix) {
             return value->starts_with(prefix);
           });
  });
}

}  // namespace

void MapReader::Read(const KeyList& keys) const {
  Names names;
  // A key without a value removes its default.
  Names may_be_empty = defaults != nullptr ? defaults->Keys() : Names();
  for (const Key& key : keys) {
    names.emplace_back(key.name);
    if (key.may_be_empty) may_be_empty.emplace_back(key.name);
  }
  reader.Expect(node, names, may_be_empty);
  Assign(keys);
}

void MapReader::Assign(const KeyList& keys) const {
  for (const Key& key : keys) {
    if (!key.insists || !key.read || key.requirements.empty()) continue;
    const Requirement& needed = key.requirements.front();
    if (Find(needed.key) != nullptr) continue;
    Forbid(key.name, Format("needs `{}: {}`", needed.key, needed.prefixes.front()));
  }
  for (const Key& key : keys) {
    if (!key.read || !IsInUse(key, keys, *this)) continue;
    if (const Node* value = Find(key.name)) {
      key.read(key, *value, reader);
    } else if (key.required && (!key.secret || reader.in_use())) {
      Require(key.name);
    }
  }
}

const Node* MapReader::Find(std::string_view key) const {
  return defaults == nullptr || IsOwn(key) ? node.Find(key) : defaults->Find(key);
}

void MapReader::Forbid(std::string_view key, std::string_view message) const {
  if (const Node* value = Find(key)) reader.Reject(*value, Format("'{}' {}", key, message));
}

}  // namespace spile::settings
