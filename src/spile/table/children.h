#pragma once

#include <string>
#include <vector>

#include "spile/table/projection.h"

namespace spile {

/// The table `TABLE_Field` that holds the elements of a flattened table's list. A row has its
/// parent's key, then `_index`, which counts from one, and `_index2` and so on in lists of lists.
struct ChildTable {
  TableName name;
  Schema schema;
  Names key;
  std::string select;  ///< Its rows, from the parent's in `_spile_parent`.
};

/// None unless the table is flattened. Fails if children could not follow their parent.
Result<std::vector<ChildTable>> ChildTablesOf(const TableSettings& settings,
                                              const Projection& projection);

/// Whether `table` was written as a child table of `parent`, now or in the past.
bool IsChildOf(const Table& table, const TableName& parent);

/// Does to the children what `load` is about to do to `parent`. Doing it again changes nothing, so
/// a crash before the parent's commit is mended by the next run.
Status CommitChildren(const TableJob& job, const Projection& projection, const Load& load,
                      Table& parent, sql::Database& database, const Context& context);

}  // namespace spile
