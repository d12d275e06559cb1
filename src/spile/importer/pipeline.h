#pragma once

#include <set>

#include "spile/importer/bundle.h"
#include "spile/importer/draft.h"

namespace spile::importer {

/// One way in which a pipeline is started.
struct Start {
  const Resource* pipeline;
  Value parameters;
  Timetable timetable;
};

/// Walks a pipeline and those that it executes, as a run would. Adds tables to `draft`, activities
/// to the report, and the pipelines to `entered`.
void WalkPipeline(const Start& start, const Bundle& bundle, Draft& draft, Session& session,
                  std::set<const Resource*>& entered);

/// The lists of activities directly within `activity`.
std::vector<const Value*> BranchesOf(const Value& activity);

}  // namespace spile::importer
