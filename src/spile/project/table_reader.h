#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spile/project/document.h"
#include "spile/table/table_settings.h"

namespace spile::project {

class Project;

/// Where a table is defined.
struct TableEntry {
  TableName name;
  const Node* job;
  const Node* table;
};

/// The name in the lake of a job or table: anything but letters, digits and `_` becomes `_`, and
/// leading underscores go.
std::string SanitizeName(std::string_view name);

/// The tables of the map `jobs`, in order. Fails if two would share a name, in any letter case.
Result<std::vector<TableEntry>> ListTables(const Node& jobs, const std::string& folder);

/// Reads one of the project's `tables`, with its job's defaults and its parents.
Result<TableSettings> ReadTable(const Project& project, const TableEntry& entry,
                                std::span<const TableEntry> tables, Pass pass);

/// The keys of a job, and through them those of a table.
settings::MapTypes JobTypes();

}  // namespace spile::project
