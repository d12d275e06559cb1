#include "spile/app/run/build_steps.h"

#include <algorithm>
#include <map>

#include "spile/model/dependencies.h"
#include "spile/project/model_reader.h"

namespace spile::app {
namespace {

/// By the name of each model's table, the tables that it needs.
std::map<std::string, Names> NeedsByTable(const project::Project& project) {
  std::map<std::string, Names> needs;
  for (const project::Node& node : project.Section("models").children) {
    // A model whose `${...}` cannot be resolved fails when its turn comes.
    const model::Definition definition = ModelAsFarAsKnown(project, node.key);
    const Names known = KnownSources(project, definition);
    for (const model::TableSpec& table : definition.tables) {
      needs[FullName(definition, table)] = NeedsOf(definition, table, known);
    }
  }
  return needs;
}

}  // namespace

std::vector<BuildStep> PlanBuilds(const project::Project& project, const Selection& selection) {
  const auto graph = NeedsByTable(project);
  const auto needs = [&](const std::string& name) {
    return graph.contains(name) ? graph.at(name) : Names();
  };
  const auto is_copied = [&](const std::string& name) {
    return std::ranges::contains(selection.copied, name, &TableName::ToString);
  };
  Names wanted;
  for (const TableName& table : project::ModelTables(project)) {
    if (std::ranges::contains(selection.modelled, table) ||
        std::ranges::any_of(model::InOrderOfNeed({table.ToString()}, needs), is_copied)) {
      wanted.push_back(table.ToString());
    }
  }
  std::vector<BuildStep> steps;
  for (const std::string& name : model::InOrderOfNeed(wanted, needs)) {
    if (!graph.contains(name)) continue;
    steps.push_back({.table = ParseTableName(name),
                     .needs = needs(name),
                     .named = std::ranges::contains(selection.modelled, ParseTableName(name)),
                     .circular = Contains(model::InOrderOfNeed(needs(name), needs), name)});
  }
  return steps;
}

BuildQueue::BuildQueue(const std::vector<BuildStep>& steps)
    : needs_(steps.size()), done_(steps.size()) {
  std::map<std::string, size_t> earlier;
  for (size_t step = 0; step < steps.size(); ++step) {
    for (const std::string& name : steps[step].needs) {
      if (earlier.contains(name)) needs_[step].push_back(earlier[name]);
    }
    earlier[steps[step].table.ToString()] = step;
    waiting_.push_back(step);
  }
}

std::optional<size_t> BuildQueue::Take() {
  const auto is_ready = [&](size_t step) {
    return std::ranges::all_of(needs_[step], [&](size_t need) -> bool { return done_[need]; });
  };
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return waiting_.empty() || std::ranges::any_of(waiting_, is_ready); });
  if (waiting_.empty()) return std::nullopt;
  const size_t step = *std::ranges::find_if(waiting_, is_ready);
  std::erase(waiting_, step);
  return step;
}

void BuildQueue::Finish(size_t step) {
  const std::scoped_lock lock(mutex_);
  done_[step] = true;
  finished_.notify_all();
}

}  // namespace spile::app
