#pragma once

#include <string>
#include <vector>

#include "spile/importer/draft.h"

namespace spile::importer {

struct CopyActivity {
  End from;
  End to;
  Options options;   ///< Those beside `source` and `sink`.
  Names watermarks;  ///< For a copy that keeps its position by itself, as Fabric's do.

  /// Its pipeline shows signs of keeping a watermark. Otherwise a bound that a Lookup reads may be
  /// a fixed choice of rows.
  bool tracks_state = false;
};

struct TranslatedCopy {
  TableDraft table;  ///< Less its job and timetable.
  bool keeps_position = false;
  std::vector<const Unknown*> replaced;  ///< Values that spile now finds for itself.
};

/// The result counts only if `work` was not refused.
TranslatedCopy TranslateCopy(CopyActivity& copy, Work& work);

}  // namespace spile::importer
