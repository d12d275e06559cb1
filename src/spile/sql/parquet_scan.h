#pragma once

#include <cstdint>
#include <string>

#include "spile/core/column.h"

namespace spile::sql {

/// Quotes `path` as a glob that matches only that file, since DuckDB takes every path for a glob.
std::string MatchOnly(const std::string& path);

/// A parenthesised SELECT of local Parquet files, converted to `schema`. Missing columns are null.
/// It adds `_spile_file`, an index into `paths`, and `_spile_row`, the row's index in that file.
/// `rows` is an estimate, by which DuckDB chooses the side of a join to keep in memory.
std::string ScanParquet(const Names& paths, const arrow::Schema& schema, int64_t rows);

/// A parenthesised SELECT of every column that any of the files holds.
std::string ScanParquet(const Names& paths);

}  // namespace spile::sql
