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

/// Goes through a pipeline and those that it executes as a run would, adding tables to `draft` and
/// every activity to the report. Adds the pipelines that it enters to `entered`.
void WalkPipeline(const Start& start, const Bundle& bundle, Draft& draft, Session& session,
                  std::set<const Resource*>& entered);

/// The lists of activities directly within `activity`.
std::vector<const Value*> BranchesOf(const Value& activity);

}  // namespace spile::importer
