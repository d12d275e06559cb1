#pragma once

#include <string>

#include "spile/app/json.h"
#include "spile/app/run/run.h"

// The report of `verify` for an auditor: what was compared, when, at which version, and the totals.

namespace spile::app {

/// It has the tables that failed too. `program` is spile's name and version.
Json AuditReport(Workspace& workspace, const Outcomes<Verification>& outcomes,
                 const VerifyOptions& options, std::string_view program);

/// The same report, for people.
std::string AuditReportText(const Json& report);

}  // namespace spile::app
