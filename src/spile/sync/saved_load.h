#pragma once

#include <optional>

#include "spile/sync/prepare.h"

// A load's plan is saved with its stage, so that a later run, or another machine, can carry it on.
namespace spile {

/// Takes the new position, and only then works out what to read. Saves nothing.
Result<ReadPlan> PlanLoad(const PreparedRun& run, const Context& context);

/// A plan that reads nothing, if a short check shows that the table is current.
Result<std::optional<ReadPlan>> PlanIfIdle(const PreparedRun& run, const Context& context);

/// Whether a load has paused so long that its rows would be out of date.
Result<bool> PausedTooLong(const TableSettings& settings, const Stage& stage,
                           const Context& context);

/// The plan that `stage` holds, if this run can carry it on.
Result<std::optional<ReadPlan>> Resumable(const PreparedRun& run, const Stage& stage,
                                          const Context& context);

/// Whether every slice of `plan` has been read into `stage`.
Result<bool> IsRead(const PreparedRun& run, const ReadPlan& plan, const Stage& stage);

/// Gives a projection the columns that `plan` stages, without a look at the table. Fails if it
/// would then read other rows than the planner's did, or in another shape.
Result<Projection> AsPlanned(const TableJob& job, Projection projection, const ReadPlan& plan);

/// Ends the table's unfinished load, if any, removing the parts that the table cannot own.
Status AbandonLoad(const TableJob& job, const Table& table);

/// Keeps or abandons the table's load after a run of it ended in `error`. `was_read` says that the
/// run found all rows staged already.
Status SettleFailedLoad(const PreparedRun& run, const Error& error, bool was_read);

}  // namespace spile
