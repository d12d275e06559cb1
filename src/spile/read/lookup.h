#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "spile/source/source.h"
#include "spile/stage/part.h"

namespace spile {

/// A question to a live source. Names may be in any letter case.
struct Lookup {
  Names columns;    ///< Empty for all.
  Condition where;  ///< Not yet bound.
  std::vector<Ordering> order;
  std::optional<int64_t> limit;
};

/// Yields the rows as at least one batch: the columns asked for, then `_rescued`.
Status LookUpRows(SourceObject& object, const Lookup& lookup, const BatchSink& sink,
                  const Context& context);

/// Counts the rows that match the unbound `where`, reading them if the source's count cannot be
/// relied on.
Result<int64_t> LookUpCount(SourceObject& object, const Condition& where, const Context& context);

/// The watermarks that can serve for an object, each as it is written in the project file.
Names UsableWatermarks(const Description& description);

}  // namespace spile
