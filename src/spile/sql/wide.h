#pragma once

#include <arrow/type.h>

namespace spile::sql {

/// To sort or store rows, DuckDB takes megabytes for each column and cannot spill them. Large sets
/// of wide rows should therefore only stream through it.
inline bool IsWide(const arrow::Schema& schema) { return schema.num_fields() > 100; }

}  // namespace spile::sql
