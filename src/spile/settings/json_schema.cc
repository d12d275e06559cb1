#include "spile/settings/json_schema.h"

#include <array>

#include <nlohmann/json.hpp>

namespace spile::settings {
namespace {

using Json = nlohmann::ordered_json;

constexpr char kSkeleton[] = R"json({
  "$schema": "http://json-schema.org/draft-07/schema#",
  "title": "A file of a spile project",
  "$comment": "A profile gives or removes single keys. So no key is required, and any may be null.",
  "definitions": {
    "text": {"type": ["string", "number", "boolean", "null"]},
    "deferred": {"type": ["string", "null"], "pattern": "\\$\\{(env|file):"},
    "boolean": {"anyOf": [{"enum": [true, false]}, {"$ref": "#/definitions/deferred"},
                          {"type": "string", "pattern": "^([Tt]rue|[Ff]alse|[Yy]es|[Nn]o)$"}]},
    "integer": {"type": ["integer", "string", "null"], "pattern": "^[0-9_]+$|\\$\\{(env|file):"},
    "duration": {"type": ["string", "integer", "null"], "maximum": 0,
                 "pattern": "^0$|^([0-9]+ *(d|h|m|s|ms) *)+$|\\$\\{(env|file):"},
    "names": {"type": ["array", "string", "number", "null"], "items": {"$ref": "#/definitions/text"}}
  }
})json";

Json Ref(const std::string& name) { return {{"$ref", "#/definitions/" + name}}; }

Json MapSchema(const KeyList& keys, Json& definitions);

Json MapTypesSchema(const MapTypes& types, Json& definitions) {
  Json schema;
  for (const MapType& type : types) {
    Json map = MapSchema(type.keys, definitions);
    if (!type.title.empty()) map["title"] = type.title;
    definitions[type.name] = std::move(map);
    if (types.size() == 1) return Ref(type.name);
    Json chosen = {{"required", {"type"}}};
    chosen["properties"]["type"]["const"] = type.type;
    schema["anyOf"].push_back(Ref(type.name));
    schema["allOf"].push_back({{"if", chosen}, {"then", Ref(type.name)}});
  }
  return schema;
}

Json ValueSchema(const Key& key, Json& definitions) {
  if (key.type == ValueType::kMap) return MapTypesSchema(key.maps(), definitions);
  constexpr std::array kTypeNames = {"text", "boolean", "integer", "duration", "names"};
  Json plain = Ref(kTypeNames.at(std::to_underlying(key.type)));
  if (key.maps) return {{"anyOf", {plain, MapTypesSchema(key.maps(), definitions)}}};
  if (key.type == ValueType::kInteger) {
    return {{"minimum", key.min}, {"maximum", key.max}, {"allOf", Json::array({plain})}};
  }
  if (key.choices.empty()) return plain;
  Json choices = key.choices;
  for (const std::string& choice : key.choices) {
    if (const auto number = ParseInteger(choice)) choices.push_back(*number);
  }
  return {{"anyOf", {{{"enum", choices}}, Ref("deferred")}}};
}

Json ShapedSchema(Shape shape, Json value) {
  if (shape == Shape::kOne) return value;
  const bool list = shape == Shape::kList || shape == Shape::kOneOrList;
  const char* type = list ? "array" : "object";
  Json many = {{"type", Json::array({type, "null"})},
               {list ? "items" : "additionalProperties", value}};
  if (shape == Shape::kList || shape == Shape::kNamed) return many;
  return {{"if", {{"type", type}}}, {"then", many}, {"else", value}};
}

Json FieldOf(const Key& key) {
  Json field = {{"label", key.label},   {"example", key.example}, {"secret", key.secret},
                {"folded", key.folded}, {"options", key.options}, {"when", Json::array()}};
  for (const Requirement& requirement : key.requirements) {
    if (requirement.prefixes.empty()) continue;
    field["when"].push_back({{"key", requirement.key}, {"prefixes", requirement.prefixes}});
  }
  return field;
}

Json MapSchema(const KeyList& keys, Json& definitions) {
  Json map = {{"type", Json::array({"object", "null"})}, {"additionalProperties", false}};
  for (const Key& key : keys) {
    Json rule = ShapedSchema(key.shape, ValueSchema(key, definitions));
    rule["description"] = key.help;
    if (!key.usual.empty()) rule["default"] = key.usual;
    // A key that only goes with another is not required by itself.
    if (key.required && (key.requirements.empty() || !key.requirements.back().prefixes.empty())) {
      rule["x-required"] = true;
    }
    if (key.access != Access::kFilesOnly) rule["x-console"] = FieldOf(key);
    map["properties"][std::string(key.name)] = std::move(rule);
  }
  return map;
}

}  // namespace

std::string JsonSchema(const KeyList& keys) {
  Json schema = Json::parse(kSkeleton);
  const Json root = MapSchema(keys, schema["definitions"]);
  schema.update(root);
  return schema.dump(2) + "\n";
}

}  // namespace spile::settings
