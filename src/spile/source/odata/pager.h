#pragma once

#include "spile/source/odata/scan.h"

namespace spile::odata {

/// Reads a scan to its end in the safest way that the service honours: by key, else by overlapping
/// offsets, else by its own next links. What metadata promises is checked against the replies, and
/// when a way fails, the next one starts over, so rows may repeat.
Result<ReadEnd> ReadPages(Scan scan, const ReadOptions& options, const PageSink& sink,
                          const Context& context);

/// Reads a scan under each of `filters` in turn. It has no checkpoints.
Result<ReadEnd> ReadParts(const Scan& scan, const Names& filters, const ReadOptions& options,
                          const PageSink& sink, const Context& context);

}  // namespace spile::odata
