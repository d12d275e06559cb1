#pragma once

#include <string>

#include "spile/core/column.h"

namespace spile::delta {

/// A table's parsed `schemaString`.
struct Columns {
  Schema schema;          ///< Every column is nullable here.
  Schema physical;        ///< Under the names that files use.
  Names required;         ///< Declared NOT NULL.
  Names writer_features;  ///< What columns demand of writers, such as "invariants (on Amount)".
};

/// `mapped` tells whether column mapping is on.
Result<Columns> ParseColumns(const std::string& text, bool mapped);

/// The `schemaString` of `schema`. A column of `previous`, which may be empty, keeps its comment
/// and its NOT NULL.
Result<std::string> FormatColumns(const arrow::Schema& schema, const std::string& previous);

/// Those of `columns` that `names` names in any letter case, in the table's order.
Columns ColumnsNamed(const Columns& columns, const Names& names);

}  // namespace spile::delta
