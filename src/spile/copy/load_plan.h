#pragma once

#include <optional>

#include "spile/copy/intent.h"
#include "spile/copy/read_plan.h"

namespace spile {

/// Takes the new position, and only then works out what to read.
Result<ReadPlan> PlanLoad(const TableJob& job, const Intent& intent, const Context& context);

/// Whether a load's earlier rows have grown too old to go on from.
Result<bool> PausedTooLong(const TableSettings& settings, const Stage& stage);

/// The plan that `stage` holds, if a run with this intent can carry it on.
Result<std::optional<ReadPlan>> Resumable(const TableJob& job, const Intent& intent,
                                          const Stage& stage);

/// Gives a projection the columns that `plan` stages, without a look at the table. Fails if it
/// would then read other rows than the planner's did, or in another shape.
Result<Projection> AsPlanned(const TableJob& job, Projection projection, const ReadPlan& plan);

}  // namespace spile
