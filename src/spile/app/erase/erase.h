#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spile/app/erase/derived_tables.h"
#include "spile/app/workspace.h"

namespace spile::app {

struct EraseRequest {
  TableName table;                 ///< Of a job, or a model's history.
  std::optional<Condition> where;  ///< Not yet bound. Without it, earlier erasures are repeated.
  bool confirmed = false;          ///< Otherwise nothing is changed.
};

/// What an erasure removes, or would.
struct EraseReport {
  struct Rows {
    TableName table;
    std::string tag;  ///< Empty for the latest version.
    int64_t rows = 0;
  };

  std::vector<Rows> rows;
  std::vector<DerivedTable> derived;
  Names columns;       ///< By which runs keep the rows out. None for a model's table.
  bool keyed = false;  ///< Those are the table's key.
  int64_t keys = 0;
  std::vector<Key> examples;
  int64_t unfinished_rows = 0;  ///< Of a load that is given up.
  Names beyond_reach;           ///< What may still hold the rows. Known once they are erased.
};

/// Removes rows for good from a table, from its `_deleted` table and children, from the models
/// built from it, and from their tags, old versions and local traces. Contacts no source. It may be
/// killed at any moment, and repeated.
Result<EraseReport> Erase(Workspace& workspace, const EraseRequest& request,
                          const Context& context);

}  // namespace spile::app
