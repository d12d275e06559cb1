#pragma once

#include "spile/sql/adbc.h"

namespace spile::sql {

/// The SQL function behind `RowHash`. It takes any number of numbers, dates, timestamps, texts and
/// blobs, and returns a UHUGEINT that is never null.
inline constexpr char kHashFunction[] = "_spile_row_hash";

/// Gives that function to every connection of a database. `driver` must come from `DuckDbDriver`.
Status DefineHashFunction(const DriverConnection& driver);

}  // namespace spile::sql
