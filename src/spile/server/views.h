#pragma once

#include "spile/scheduler/scheduler.h"
#include "spile/server/message.h"

// The scheduler's state in the shapes of docs/reference/api.md.
namespace spile::server {

Json OverviewJson(const scheduler::Overview& overview, const std::string& version);
Json PastRunJson(const app::PastRun& run);
Json RunJson(const scheduler::RunRecord& run);

/// The same, with no table.
Json RunSummaryJson(const scheduler::RunRecord& run);

/// The next five times.
Json NextRunsJson(const schedule::Schedule& schedule);

}  // namespace spile::server
