#include "spile/model/plan/sums.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace spile::model::plan {
namespace {

bool TakesRowsSingly(const Step& step) {
  if (step.inputs.empty()) return !step.source.empty();
  return (step.kind == Step::Kind::kProjection || step.kind == Step::Kind::kFilter) &&
         TakesRowsSingly(*step.inputs.front());
}

}  // namespace

std::optional<std::vector<size_t>> GroupsOfSums(const Plan& plan) {
  const Step* step = plan.root.get();
  std::vector<size_t> places(step->columns.size());  // Of the result's columns in that step.
  std::ranges::iota(places, 0);
  for (; step->kind == Step::Kind::kProjection; step = step->inputs.front().get()) {
    for (size_t& place : places) {
      const auto& copy = step->columns.at(place).copy;
      if (!copy || !copy->casts.empty()) return std::nullopt;
      place = copy->column;
    }
  }
  if (step->kind != Step::Kind::kSums || !TakesRowsSingly(*step->inputs.front())) {
    return std::nullopt;
  }
  const auto is_shown = [&](size_t group) { return std::ranges::contains(places, group); };
  if (!std::ranges::all_of(std::views::iota(size_t{0}, step->groups), is_shown))
    return std::nullopt;
  std::vector<size_t> groups;
  for (const auto& [column, place] : std::views::enumerate(places)) {
    if (place < step->groups) groups.push_back(column);
  }
  return groups.empty() ? std::nullopt : std::optional(groups);
}

}  // namespace spile::model::plan
