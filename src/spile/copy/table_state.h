#pragma once

#include <memory>
#include <string_view>

#include "spile/copy/table_settings.h"
#include "spile/limits/file_lock.h"
#include "spile/stage/stage.h"

namespace spile {

// What a project's state folder holds for one table.

/// Keeps others from doing the same to the table. Fails with `kTryLater` while one does.
Result<FileLock> LockTable(const TableJob& job, std::string_view activity = "run");

/// The table's unfinished load, whose parts lie where the table can adopt them.
Stage LoadStage(const TableJob& job, const Table& table);

/// A stage for rows that are read only to be compared, such as a sweep's keys.
Stage ScratchStage(const TableJob& job, std::string_view purpose);

/// Ends the table's unfinished load, if any, removing the parts that the table cannot own.
Status AbandonLoad(const TableJob& job, const Table& table);

/// A DuckDB that spills into the state folder, with as many threads as can each read so many
/// `columns` within its memory.
Result<std::unique_ptr<sql::Database>> OpenWorkspace(const TableJob& job, size_t columns = 1);

}  // namespace spile
