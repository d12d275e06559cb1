#pragma once

#include <memory>
#include <optional>

#include "spile/sync/prepare.h"

// A reload after a change of masks removes the old values for good. The commit that gives a table
// its new masks also records the former ones, and runs go on removing until that record is gone.
namespace spile {

/// Gives the run's position the present masks and, if old values must go, the former ones.
Status RecordMasks(PreparedRun& run);

/// `Prepare`, for a run that holds the table's lock and is going to load. Before it returns, it
/// finishes an earlier removal, and masks the rows of a table that keeps them through a reload.
Result<PreparedRun> PrepareLoad(const TableJob& job, const RunOptions& options,
                                const Context& context,
                                const std::shared_ptr<SourceObject>& open = nullptr);

/// Does the removal that the table's position asks for, in the table, its children, its `_deleted`
/// and the state folder. Returns the table's new version; nothing if no removal was due.
Result<std::optional<int64_t>> RemoveFormerValues(const TableJob& job, const Context& context);

}  // namespace spile
