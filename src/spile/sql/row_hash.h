#pragma once

#include <string>

#include <arrow/type_fwd.h>

namespace spile::sql {

/// An expression of the columns `fields` that equal rows share, nulls included. Two rows that
/// differ share it with a chance of about 2^-64. Both must have the same types. Not to be stored.
///
/// Joining on it takes a few bytes a row, however wide the rows are.
std::string RowHash(const arrow::FieldVector& fields);

}  // namespace spile::sql
