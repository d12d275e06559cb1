#pragma once

#include <string>
#include <vector>

#include "spile/importer/datasets.h"
#include "spile/importer/draft.h"

// The two activities that read SAP: Copy and Lookup.
namespace spile::importer {

struct CopyActivity {
  Dataset from;
  Dataset to;
  Options options;   ///< Those beside `source` and `sink`.
  Names watermarks;  ///< For a copy that keeps its position by itself, as Fabric's do.

  /// Whether its pipeline seems to keep a watermark. If not, a Lookup's value may be a fixed
  /// filter.
  bool tracks_state = false;
};

struct TranslatedCopy {
  TableDraft table;  ///< Without its job and timetable.
  bool keeps_position = false;
  std::vector<const Unknown*> replaced;  ///< Values that spile now finds for itself.
};

/// The result counts only if `context` was not refused.
TranslatedCopy TranslateCopy(CopyActivity& copy, ActivityContext& context);

/// What follows `spile lookup SOURCE`, for a POSIX shell. Counts only if `context` was not refused.
std::string LookupArguments(const SapRead& read, bool first_row, ActivityContext& context);

/// The column whose greatest value a Lookup's first row holds, if any.
std::string GreatestOf(const SapRead& read);

}  // namespace spile::importer
