#include "spile/connectors/kind.h"

namespace spile::connectors {
namespace {

/// Without a `usual` type, the key is required.
template <typename AnyKind>
settings::MapTypes TypesOf(const std::vector<AnyKind>& kinds, std::string usual) {
  Names all;
  all.reserve(kinds.size());
  for (const Kind& kind : kinds) all.push_back(kind.type);
  settings::MapTypes types;
  for (const Kind& kind : kinds) {
    settings::KeyList keys;
    keys.Choice("type", usual, all)
        .Console(settings::Access::kRoute)
        .Help("Each kind has keys of its own.");
    keys.back().required = usual.empty();
    keys.Append(kind.keys());
    types.push_back({kind.type, std::move(keys).Unbound(), kind.type, kind.title});
  }
  return types;
}

/// Every kind of source has this key. `project/mask_reader.cc` reads it when rows are to be hashed.
settings::MapTypes WithMaskKey(settings::MapTypes types) {
  Secret unused;
  settings::KeyList keys;
  keys.Text("mask_key", unused)
      .Console(settings::Access::kSecret, "Mask key")
      .Folded()
      .Help("The key under which its tables' `mask` hashes: a long random text.");
  keys = std::move(keys).Unbound();
  for (settings::MapType& type : types) type.keys.Append(keys);
  return types;
}

template <typename AnyKind>
const AnyKind* ReadKind(const settings::MapReader& map, const std::vector<AnyKind>& kinds,
                        const settings::MapTypes& types) {
  const settings::Key& type = types.front().keys.front();
  const settings::Node* given = map.Find("type");
  const auto index = given != nullptr ? map.reader.ChoiceIndex(given, type.choices) : 0;
  if (!index) return nullptr;
  map.Read(types[*index].keys);
  if (type.required) map.Require("type");
  return &kinds[*index];
}

}  // namespace

const settings::MapTypes& SourceTypes() {
  static const settings::MapTypes types = WithMaskKey(TypesOf(SourceKinds(), ""));
  return types;
}

const settings::MapTypes& DestinationTypes() {
  static const settings::MapTypes types =
      TypesOf(DestinationKinds(), DestinationKinds().front().type);
  return types;
}

const SourceKind* ReadSourceKind(const settings::MapReader& source) {
  return ReadKind(source, SourceKinds(), SourceTypes());
}

const DestinationKind* ReadDestinationKind(const settings::MapReader& destination) {
  return ReadKind(destination, DestinationKinds(), DestinationTypes());
}

}  // namespace spile::connectors
