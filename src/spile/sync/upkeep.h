#pragma once

#include <cstdint>

#include "spile/table/table_settings.h"

// Maintaining a table, when the user asks and by itself. Nothing here uses the job's source.
namespace spile {

/// Compacts and vacuums a table with its `_deleted` one and its children, sparing unfinished loads.
Result<Maintenance> MaintainTable(const TableJob& job, const MaintainOptions& options,
                                  const Context& context);

/// Follows a run that left the table at `version`, and maintains the table if that is due. Until
/// then it reads one local file. A failure is noted, and kept for `UpkeepAdvice`.
void MaintainIfDue(const TableJob& job, int64_t version, const Context& context);

/// The table's own advice, and why its last automatic maintenance failed, if it did.
Names UpkeepAdvice(const TableJob& job, const Table& table, const Context& context);

}  // namespace spile
