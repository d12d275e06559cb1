#include "spile/strategy/advice.h"

#include <algorithm>

namespace spile {
namespace {

bool NamesObject(const ObjectSettings& object, const std::string& name) {
  return EqualsIgnoringCase(object.name, name) ||
         EqualsIgnoringCase(object.service + "." + object.name, name);
}

Watermark FollowParent(const TableSettings& child, const ParentLink& link) {
  auto parent = std::make_shared<TableSettings>(
      TableSettings{.name = {child.name.job, link.object},
                    .object = {.name = link.object, .type_mapping = child.object.type_mapping},
                    .recipes = child.recipes});
  if (const std::string& service = child.object.service;
      !service.empty() && link.object.starts_with(service + ".")) {
    parent->object.service = service;
    parent->object.name = link.object.substr(service.size() + 1);
  }
  return {.parent = std::move(parent), .join = link.columns, .parent_join = link.key};
}

}  // namespace

bool OnlyShowsCreation(const Recipe& recipe, const std::string& column) {
  return std::ranges::any_of(recipe.created, [&](const Watermark& created) {
    return EqualsIgnoringCase(created.column, column);
  });
}

std::vector<Watermark> AdvisedWatermarks(const TableSettings& settings, const Recipe& recipe) {
  // A parent that the recipe knows is backed up by its own recipe.
  const auto is_blind = [&](const Watermark& own) {
    if (!own.parent) return own.change_class.empty() && OnlyShowsCreation(recipe, own.column);
    return !recipe.change_class.empty() &&
           std::ranges::none_of(recipe.parents, [&](const ParentLink& link) {
             return NamesObject(own.parent->object, link.object);
           });
  };
  if (!std::ranges::all_of(settings.watermarks, is_blind)) return {};
  std::vector<Watermark> advised = recipe.changed;
  // A parent shows new rows too.
  if (settings.watermarks.empty() && recipe.parents.empty()) advised.append_range(recipe.created);
  for (const ParentLink& link : recipe.parents) advised.push_back(FollowParent(settings, link));
  if (!recipe.change_class.empty()) {
    advised.push_back({.change_class = recipe.change_class, .change_key = recipe.change_key});
  }
  return advised;
}

}  // namespace spile
