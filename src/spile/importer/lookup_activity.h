#pragma once

#include <string>

#include "spile/importer/sap_dataset.h"

namespace spile::importer {

/// What follows `spile lookup SOURCE`, for a POSIX shell. Counts only if `context` was not refused.
std::string LookupArguments(const SapRead& read, bool first_row, ActivityContext& context);

/// The column whose greatest value a Lookup's first row holds, if any.
std::string GreatestOf(const SapRead& read);

}  // namespace spile::importer
