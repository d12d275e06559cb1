#pragma once

#include "spile/app/explore/advice.h"
#include "spile/app/explore/explore.h"
#include "spile/app/run/history.h"
#include "spile/reconcile/verify.h"

// Results as JSON, the same on the command line and in the API.
namespace spile {

SPILE_JSON_FIELDS(Listing, name, kind, label)
SPILE_JSON_FIELDS(Maintenance, files_compacted, files_written, files_removed, bytes_freed)

}  // namespace spile

namespace spile::app {

SPILE_JSON_FIELDS(CheckStep, step, detail)

/// A report as the API gives it, which is without the version.
Json ReportJson(const SyncReport& report);

const char* NameOf(Difference::Kind kind);

/// `by` names the columns that group the totals.
Json VerificationJson(const Verification& found, const Names& by);

Json AdviceJson(const Advice& advice);

/// `watermark_json` converts a watermark as it is written in the project file.
Json DescriptionJson(const Description& object, const Advice& advice,
                     Json (*watermark_json)(const std::string&));

}  // namespace spile::app
