#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "spile/delta/clustering.h"
#include "spile/delta/new_files.h"

namespace spile::delta {

struct Edit {
  int64_t row = 0;    ///< Of the file.
  int64_t value = 0;  ///< The row of `Edits::values` that replaces it,
  bool drop = false;  ///< unless nothing does.
};

/// Changes to some rows of one file.
struct Edits {
  std::vector<Edit> rows;  ///< Ascending.
  Batch values;            ///< In the shape of the new files.
};

/// Gives the edits to the rows from `begin` up to `end` of a file. Called from several threads.
using EditSource = std::function<Result<Edits>(size_t file, int64_t begin, int64_t end)>;

/// Writes the live rows of each group of `files` again, in parallel and in constant memory. Rows
/// keep their order, so files stay as well clustered as they were. `edits` may be empty.
Result<DataFiles> Rewrite(const DataFiles& files, const std::vector<Group>& groups,
                          const EditSource& edits, NewFiles& target, const Context& context);

}  // namespace spile::delta
