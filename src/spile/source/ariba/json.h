#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

// Lenient reading of Ariba's replies, in which any member may be absent or null. Never for records,
// whose numbers would pass through a double.
namespace spile::ariba {

using Json = nlohmann::json;

/// Null if the text is no JSON. Half a surrogate pair is spelt out.
Json ParseJson(std::string_view text);

inline std::string Dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline const Json& Member(const Json& object, const char* name) {
  static const Json none;
  const auto found = object.find(name);
  return found == object.end() ? none : *found;
}

inline std::string TextOf(const Json& json) {
  return json.is_string() ? json.get<std::string>() : "";
}

}  // namespace spile::ariba
