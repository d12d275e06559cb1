#pragma once

#include <optional>

#include "spile/table/erased_keys.h"
#include "spile/table/projection.h"

// The record of a table's erasures is the table `TABLE_erased` beside it, so it outlasts a lost
// position and even the table. Each row has the time and the hash of one key. The salt is in the
// record's position, which SQL does not show.

namespace spile {

TableName ErasureRecordOf(const TableName& table);

/// Nothing if no rows of the table were ever erased.
Result<std::optional<ErasedKeys>> ReadErasedKeys(const TableJob& job, const Context& context);

/// Adds the hashes `added`, which are the `latest` of `erased`, to the record.
Status RecordErasure(const TableJob& job, const ErasedKeys& erased, const Names& added,
                     const Context& context);

/// Makes `projection` leave out the table's erased rows, and `position` say whether there are any.
/// Fails if they could not be recognised. Only a reload may go on without a record that is gone.
Status LeaveOutErased(const TableJob& job, bool reload, Position& position, Projection& projection,
                      const Context& context);

}  // namespace spile
