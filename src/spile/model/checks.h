#pragma once

#include <string>

#include "spile/model/query.h"

// The checks that `spile model check` and a build share. Each adds the model's problems to
// `diagnostics`. It fails only for other faults, such as those of storage.
namespace spile::model {

/// A build leaves out what could only give a warning.
enum class Depth { kErrors, kWarnings };

/// Finds decimals that pass through a double. Reads no rows.
Status CheckDoubles(const Query& query, Diagnostics& diagnostics);

/// Finds casts that would lose, round or merge values, and removes their columns from the query.
Status CheckCasts(Query& query, Depth depth, Diagnostics& diagnostics);

/// Finds joins that multiply or drop rows.
Status CheckJoins(const Query& query, Depth depth, Diagnostics& diagnostics);

// In these two, `rows` may follow FROM and holds the query's result.

Status CheckKey(const Query& query, const std::string& rows, Diagnostics& diagnostics);

/// The other tables are read through the query's session.
Status CheckRelationships(const Query& query, const std::string& rows, Depth depth,
                          Diagnostics& diagnostics);

/// Lists sample keys for a message. Each row holds a total, the sample's count of `noun`, and a
/// key.
std::string Examples(const std::vector<sql::Row>& rows, const Names& names, std::string_view noun);

/// `sql` without its quotes, for a message.
inline std::string Shown(const std::string& sql) { return Abbreviate(ReplaceAll(sql, "\"", "")); }

/// "1 row", or "2,000 rows", from a count as DuckDB gives it.
std::string CountOf(const std::optional<std::string>& count, std::string_view noun);

}  // namespace spile::model
