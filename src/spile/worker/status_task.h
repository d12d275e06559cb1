#pragma once

#include "spile/app/status/status.h"
#include "spile/worker/child.h"

namespace spile::app {

inline constexpr char kStatusOrder[] = "status";

/// `StatusOfTables` in a child process, since a model's status takes its SQL. Of a standing, only
/// the version and the rows come back. If the child fails, each table has that as its problem.
std::vector<TableStatus> StatusFromChild(const Edition& edition, const Names& tables,
                                         const std::stop_token& stop);

Status DoStatus(Workspace& workspace, const Frame& order, Parent& parent,
                const std::stop_token& stop);

}  // namespace spile::app
