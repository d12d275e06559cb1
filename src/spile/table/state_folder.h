#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "spile/limits/file_lock.h"
#include "spile/stage/stage.h"
#include "spile/table/table_settings.h"

namespace spile {

// What a project's state folder holds for one table.

/// Locks the table for one activity. Fails with `kTryLater` while another process has that lock.
/// Also fails while another table's erasure has marked it, unless the caller is that of `erasing`.
Result<FileLock> LockTable(const TableJob& job, std::string_view activity = "run",
                           const std::optional<TableName>& erasing = {});

/// The table's unfinished load, whose parts lie where the table can adopt them.
Stage LoadStage(const TableJob& job, const Table& table);

/// A stage for rows that are read only to be compared, such as a sweep's keys.
Stage ScratchStage(const TableJob& job, std::string_view purpose);

/// A DuckDB for work on about so many `rows` and `columns`, which spills into the state folder. It
/// has as many threads as can each read those columns within its memory.
Result<std::unique_ptr<sql::Database>> OpenDuckDb(const TableJob& job, int64_t rows,
                                                  int64_t columns = 1);

/// Removes what killed processes had spilled, of any table.
Status RemoveDeadSpills(const std::string& state_folder);

}  // namespace spile
