#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <vector>

#include "spile/app/run/model_runs.h"

// The order in which the tables of models are built.
namespace spile::app {

struct BuildStep {
  TableName table;
  Names needs;
  bool named = false;  ///< By a selector.
  bool circular = false;
};

/// The tables that are selected or read a selected table, and those that they need. Each comes
/// after its needs, unless it is circular.
std::vector<BuildStep> PlanBuilds(const project::Project& project, const Selection& selection);

/// Hands out steps to several threads, each once the earlier steps that it needs are done.
class BuildQueue {
 public:
  explicit BuildQueue(const std::vector<BuildStep>& steps);

  /// The numbers of the earlier steps that this one needs.
  const std::vector<size_t>& NeedsOf(size_t step) const { return needs_[step]; }

  /// Waits until a step is ready. Nothing if all have been handed out.
  std::optional<size_t> Take();
  void Finish(size_t step);

 private:
  std::vector<std::vector<size_t>> needs_;
  std::mutex mutex_;
  std::condition_variable finished_;
  std::vector<size_t> waiting_;
  std::vector<bool> done_;
};

}  // namespace spile::app
