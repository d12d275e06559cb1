#pragma once

#include "spile/table/table_settings.h"

namespace spile {

/// Fails if `table`, its `_deleted` table or a child of it has lost a file, or if one of them is a
/// folder that lacks what was committed.
Status CheckFiles(Destination& destination, const TableName& name, const Table& table,
                  const Context& context);

/// Fails if another program has removed, overwritten or restored a child of `table`.
Status CheckChildrenKeptUp(Destination& destination, const TableName& name, const Table& table,
                           const Context& context);

/// Before a run: fails if it would write to another program's `_deleted` table, or leave lost files
/// unmended. A run that reads everything salvages `table` instead, unless that would give up
/// history unasked. Writes nothing. `keeps_position` is as in `StrategyKind`.
Status CheckOrSalvage(const TableJob& job, const RunOptions& options, bool keeps_position,
                      Table& table, const Context& context);

/// Drops the lost files of a table that no reload can fill again, such as `_deleted`.
Status DropLostFiles(Destination& destination, const TableName& name, sql::Database& database,
                     const Context& context);

}  // namespace spile
