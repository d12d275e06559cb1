#include "spile/project/schema.h"

#include <algorithm>

#include "spile/connectors/kind.h"
#include "spile/project/budget_reader.h"
#include "spile/project/model_reader.h"
#include "spile/project/recipe_reader.h"
#include "spile/project/serve_reader.h"
#include "spile/project/table_reader.h"
#include "spile/settings/json_schema.h"

namespace spile::project {
namespace {

/// Adds the keys that may hold a secret to `values`, or to `maps` if their entries may.
void FindSecretKeys(const KeyList& keys, Names& values, Names& maps) {
  for (const settings::Key& key : keys) {
    if (key.secret_parts != nullptr) {
      (key.shape == settings::Shape::kNamed ? maps : values).emplace_back(key.name);
    }
    if (!key.maps) continue;
    for (const settings::MapType& type : key.maps()) FindSecretKeys(type.keys, values, maps);
  }
}

}  // namespace

const KeyList& Sections() {
  static const KeyList sections = [] {
    using enum settings::Shape;
    KeyList keys;
    keys.Add("sources")
        .Of(connectors::SourceTypes)
        .Many(kNamed)
        .Help("The systems to copy from, by name.");
    keys.Add("destinations")
        .Of(connectors::DestinationTypes)
        .Many(kNamed)
        .Help("Where tables go, by name. By default Delta tables in the folder `lake`.");
    keys.Add("jobs").Of(JobTypes).Many(kNamed).Help("What to copy from one source, by name.");
    keys.Add("models")
        .Of(ModelTypes)
        .Many(kNamed)
        .Help("Business tables that are built from copied ones, by name.");
    keys.Add("recipes")
        .Of(RecipeTypes)
        .Many(kNamed)
        .Help("How your own tables change, by the object's name. An entry replaces spile's own.");
    keys.Add("serve")
        .Of<ServeSettings>("serve", &ServeSettings::Keys)
        .Help("The settings of `spile serve`.");
    keys.Add("budget")
        .Of<Budget>("budget", BudgetKeys)
        .Help("The memory and threads that spile may use.");
    for (settings::Key& key : keys) key.MayBeEmpty();
    return keys;
  }();
  return sections;
}

std::string ProjectSchema() { return settings::JsonSchema(Sections()); }

bool MayHoldSecret(std::string_view map, std::string_view key) {
  static const auto secret = [] {
    std::pair<Names, Names> found;
    FindSecretKeys(Sections(), found.first, found.second);
    std::ranges::sort(found.first);
    return found;
  }();
  return std::ranges::binary_search(secret.first, key, std::less<>()) ||
         Contains(secret.second, map);
}

}  // namespace spile::project
