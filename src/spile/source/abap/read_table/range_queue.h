#pragma once

#include <functional>
#include <list>
#include <optional>
#include <vector>

#include "spile/source/abap/table/reader.h"

namespace spile::abap {

/// Some keys of a scan. Visiting it reads it, splits it, or leaves it to be visited again.
struct Range {
  std::optional<StoredKey> after;
  std::optional<StoredKey> up_to;
  bool overfull = false;  ///< Likely to hold more than a page.
  size_t depth = 0;  ///< How many leading values of `after` a page or more of earlier rows share.

  Batch rows;                ///< Once it is read.
  std::vector<Range> parts;  ///< Once it is split.
};

using RangeVisitor = std::function<Status(Range&, const Context&)>;

/// How many ranges may be visited at once.
struct Concurrency {
  size_t most = 1;
  std::function<size_t()> now;  ///< Other reads share the connections.
};

/// Visits ranges and their parts until all are read, and yields their rows in order. No visit waits
/// for another, except that only a few pages may pile up behind a slow one.
Status ReadRanges(std::list<Range> ranges, const RangeVisitor& visit,
                  const Concurrency& concurrency, const RowSink& sink, const Context& context);

}  // namespace spile::abap
