#pragma once

#include <functional>
#include <vector>

#include "spile/source/abap/read_table/table_function.h"
#include "spile/source/abap/table/reader.h"

namespace spile::abap {

/// Reads a scan from a function that cannot sort: asks for one row more than a page, and splits a
/// range that fills at keys which it has seen there. Reads up to `threads()` ranges at once.
Status ReadByKeyRanges(TableFunction& function, const Scan& scan,
                       const std::function<size_t()>& threads, const RowSink& sink,
                       const Context& context);

/// `Reader::Split`, by reading the scan's keys. Partitions keep the bounds of their pages, so that
/// reading them need not ask for the keys again.
Result<std::vector<Partition>> SplitByKeyRanges(TableFunction& function, const Scan& scan,
                                                int64_t rows, int wanted, int threads,
                                                const Context& context);

}  // namespace spile::abap
