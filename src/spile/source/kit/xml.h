#pragma once

#include <string_view>
#include <vector>

#include <pugixml.hpp>

namespace spile::inline kit {

// Services bind the same prefixes to different namespaces, so names match by their local part.

/// What follows the last `separator`, or all of `name`.
inline std::string_view After(std::string_view name, char separator) {
  return name.substr(name.rfind(separator) + 1);
}

inline std::string_view LocalName(pugi::xml_node node) { return After(node.name(), ':'); }

inline pugi::xml_node Child(pugi::xml_node parent, std::string_view name) {
  return parent.find_child([&](pugi::xml_node child) { return LocalName(child) == name; });
}

inline std::vector<pugi::xml_node> Children(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> children;
  for (const pugi::xml_node child : parent) {
    if (LocalName(child) == name) children.push_back(child);
  }
  return children;
}

/// Empty if there is no such attribute.
inline std::string_view Attribute(pugi::xml_node node, std::string_view name) {
  return node
      .find_attribute([&](pugi::xml_attribute found) { return After(found.name(), ':') == name; })
      .value();
}

}  // namespace spile::inline kit
