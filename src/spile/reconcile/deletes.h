#pragma once

#include <string>
#include <vector>

#include "spile/copy/intent.h"
#include "spile/reconcile/mends.h"

namespace spile {

/// Finds the keys on which a table, once `staged` is merged into it, still differs from its source:
/// deletes, which no watermark shows, and rows that a watermark passed over. Stages their changes
/// in `mends`, and records the check in `position`.
///
/// A key only counts as deleted when a lookup of it, or a complete sweep, misses it. A sweep that
/// was cut short carries on if `load_id` is the same.
Status ReconcileKeys(const TableJob& job, const RunOptions& options, const Intent& intent,
                     const std::vector<Part>& staged, const std::string& load_id, Mends& mends,
                     Position& position, sql::Database& database, const Context& context);

}  // namespace spile
