#pragma once

#include <string>

#include <arrow/type_fwd.h>

namespace spile::sql {

/// An SQL expression that hashes `fields`, nulls included. Different rows collide with a chance of
/// about 2^-64. Compare only hashes of the same types, and do not store them.
///
/// Joining on it takes a few bytes a row, however wide the rows are.
std::string RowHash(const arrow::FieldVector& fields);

}  // namespace spile::sql
