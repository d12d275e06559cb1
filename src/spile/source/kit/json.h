#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

// Lenient reading of replies in which any member may be absent or null. Never use it for rows:
// their numbers would pass through a double.
namespace spile::inline kit {

using Json = nlohmann::json;

/// Null if the text is not JSON. Half a surrogate pair stays as the text of its escape.
Json ParseJson(std::string_view text);

inline std::string Dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline const Json& MemberOf(const Json& object, const char* name) {
  static const Json none;
  const auto found = object.find(name);
  return found == object.end() ? none : *found;
}

inline std::string TextOf(const Json& json) {
  return json.is_string() ? json.get<std::string>() : "";
}

inline std::string TextAt(const Json& object, const char* name) {
  return TextOf(MemberOf(object, name));
}

}  // namespace spile::inline kit
