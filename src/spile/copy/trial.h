#pragma once

#include "spile/copy/intent.h"
#include "spile/copy/read_plan.h"

namespace spile {

/// For a table with `max_rows`: all rows, neither counted nor divided, since either costs in
/// proportion to the whole table.
Result<Selection> PlanTrial(const Projection& projection, int64_t max_rows, const Context& context);

/// Turns `load` and its `position` into those of a read that `max_rows` ended. Rows that it did not
/// reach are no deletes, and the table loses them only if asked to, or if they are a trial's too.
Status SettleTrial(const TableSettings& settings, const Intent& intent, Load& load,
                   Position& position, const Context& context);

}  // namespace spile
