#pragma once

#include <arrow/type.h>

namespace spile::sql {

/// DuckDB holds megabytes for each column of the rows that it sorts or stores, and cannot spill
/// those. So many rows of a wide schema should only stream through it.
inline bool IsWide(const arrow::Schema& schema) { return schema.num_fields() > 100; }

}  // namespace spile::sql
