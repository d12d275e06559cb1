#pragma once

#include <nlohmann/json.hpp>

#include "spile/core/cell.h"

namespace spile {

/// Throws unless `json` is a list of texts and nulls.
inline Key KeyFromJson(const nlohmann::json& json) {
  Key key;
  for (const nlohmann::json& cell : json.get_ref<const nlohmann::json::array_t&>()) {
    key.push_back(cell.is_null() ? std::nullopt : std::optional(cell.get<std::string>()));
  }
  return key;
}

inline std::optional<Key> BoundFromJson(const nlohmann::json& json) {
  return json.is_null() ? std::nullopt : std::optional(KeyFromJson(json));
}

}  // namespace spile
