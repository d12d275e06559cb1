#pragma once

#include "spile/app/explore/explore.h"
#include "spile/app/json.h"
#include "spile/reconcile/verify.h"
#include "spile/sync/run.h"

// Results as JSON, the same on the command line and in the API.
namespace spile::app {

Json::Members ReportJson(const SyncReport& report);

const char* NameOf(Difference::Kind kind);

/// `by` names the columns that group the totals.
Json::Members VerificationJson(const Verification& found, const Names& by);

Json::Members DescriptionJson(const Description& object, const Json& watermarks);

Json StepsJson(const std::vector<CheckStep>& steps);

}  // namespace spile::app
