#pragma once

#include <string>
#include <vector>

#include "spile/app/workspace.h"

// The models' tables that were built from a table. Nothing tells which of their rows came from an
// erased one, so they are built again: at their latest versions, and within each tag.

namespace spile::app {

struct DerivedTable {
  TableName name;
  std::string tag;  ///< Empty for the latest version.
  Names needs;
  /// Otherwise it must leave the tag, since its definition or inputs are no longer as they were.
  bool can_be_built = true;
  bool is_history = false;

  bool Reads(const DerivedTable& other) const {
    return tag == other.tag && Contains(needs, other.name.ToString());
  }
};

/// Those that read one of `roots` or once did, directly or not, in the order of building. Reads no
/// rows.
Result<std::vector<DerivedTable>> FindDerivedTables(Workspace& workspace,
                                                    const std::vector<TableName>& roots,
                                                    const Context& context);

/// Builds the histories among `tables` that are out of date, and what they need. Then the next
/// build changes only the rows that an erasure changes.
Status BringHistoriesUpToDate(Workspace& workspace, const std::vector<DerivedTable>& tables,
                              const Context& context);

/// Builds a table again, or takes it out of its tag. A history that was last built before
/// `erased_at` loses every version of the keys whose rows change. The caller has locked the table.
Status Rederive(Workspace& workspace, const DerivedTable& table, Micros erased_at,
                const Context& context);

}  // namespace spile::app
