#pragma once

#include <vector>

#include "spile/delta/new_files.h"
#include "spile/delta/snapshot.h"

namespace spile::delta {

// Each of these writes the files that a change to `table` needs, and returns its `add` and `remove`
// actions. If `target` has wider types than the table, every file that stays is rewritten.

Result<Actions> Replace(const Snapshot& table, const std::vector<Part>& parts, const Names& key,
                        NewFiles& target, sql::Database& database, const Context& context);

Result<Actions> Append(const Snapshot& table, const std::vector<Part>& parts, const Names& key,
                       NewFiles& target, sql::Database& database, const Context& context);

/// Each key occurs once among `parts`. Rewrites just the files that hold one of the keys. With
/// `deletion_vectors`, a file that keeps most of its rows gets a vector instead.
Result<Actions> Merge(const Snapshot& table, const std::vector<Part>& parts, const Names& key,
                      bool deletion_vectors, NewFiles& target, sql::Database& database,
                      const Context& context);

}  // namespace spile::delta
