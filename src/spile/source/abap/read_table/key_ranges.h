#pragma once

#include <vector>

#include "spile/source/abap/read_table/range_queue.h"
#include "spile/source/abap/read_table/table_function.h"
#include "spile/source/abap/table/reader.h"

namespace spile::abap {

/// Reads a scan from a function that cannot sort: asks for one row more than a page, and splits a
/// range that fills at keys which it has seen there.
Status ReadByKeyRanges(TableFunction& function, const Scan& scan, const Concurrency& concurrency,
                       const RowSink& sink, const Context& context);

/// `Reader::Split`, by the scan's sample, or else by reading its keys. Partitions keep the bounds
/// of their pages, so that reading them need not ask for the keys again.
Result<std::vector<Partition>> SplitByKeyRanges(TableFunction& function, const Scan& scan,
                                                int64_t rows, int wanted, int threads,
                                                const Context& context);

}  // namespace spile::abap
