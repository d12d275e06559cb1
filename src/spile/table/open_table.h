#pragma once

#include <memory>
#include <optional>

#include "spile/table/table_settings.h"

namespace spile {

/// Opens the job's table as runs and comparisons see it: of a history, only the current rows.
Result<std::unique_ptr<Table>> OpenCurrent(const TableJob& job, const Context& context);

/// The same for one of its child tables. A history's next commit gets the `time` of its parent's.
Result<std::unique_ptr<Table>> OpenCurrent(const TableJob& job, const TableName& name,
                                           std::optional<Micros> time, const Context& context);

}  // namespace spile
