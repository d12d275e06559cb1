#pragma once

#include <string>

#include <arrow/type.h>
#include <arrow/type_fwd.h>

#include "spile/sql/database.h"

namespace spile::sql {

/// An SQL expression that hashes `fields`, nulls included. Different rows collide with a chance of
/// about 2^-128. Compare only hashes of the same types, and do not store them.
///
/// Joining on it takes a few bytes a row, however wide the rows are.
std::string RowHash(const arrow::FieldVector& fields);

/// The types that `columns` have in a relation.
Result<arrow::FieldVector> FieldsOf(const Names& columns, const std::string& relation,
                                    Database& database, const Context& context);

inline constexpr int kMaxNarrowColumns = 100;

/// To sort or store rows, DuckDB takes megabytes for each column and cannot spill them. Large sets
/// of wide rows should therefore only stream through it.
inline bool IsWide(const arrow::Schema& schema) { return schema.num_fields() > kMaxNarrowColumns; }

}  // namespace spile::sql
