#pragma once

#include <string>
#include <vector>

#include "spile/app/explore/advice.h"
#include "spile/app/explore/explore.h"

namespace spile::app {

struct AddRequest {
  std::string source;
  Names objects;
  std::string job;          ///< If empty, the source's only job, or else a new one.
  std::string destination;  ///< May be empty.
  std::string from;         ///< The tables' `from`. May be empty.
  Parameters parameters;
};

struct AddedTable {
  TableName name;
  std::string object;
  Advice advice;
};

struct Additions {
  std::string file;                ///< Within the project's folder. Empty if nothing was added.
  std::string job;                 ///< What selects all of the added tables.
  std::vector<AddedTable> added;   ///< For a job of several sources, those of each.
  std::vector<TableName> skipped;  ///< They copied one of the objects already.
};

/// Adds a table for each object to the project's files, with the settings that `Advise` gives.
/// After a failure, no file has changed.
Result<Additions> AddTables(const project::Project& project, const AddRequest& request,
                            const Context& context);

}  // namespace spile::app
