#pragma once

#include <span>

#include "spile/reconcile/table_keys.h"

namespace spile {

/// Gives each of the `chosen` ranges that has no digest the one that the source would answer with,
/// if it held what the table is going to hold. So a range that runs have written to need not be
/// sent again. A range of over `max_rows` rows gets none. The source has yet to confirm them.
Status ExpectDigests(const StagedTable& table, const Corrections& corrections,
                     const TableKeys& keys, std::span<const size_t> chosen, int64_t max_rows,
                     Coverage& coverage, const Context& context);

}  // namespace spile
