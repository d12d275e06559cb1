#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spile/project/reader.h"
#include "spile/table/table_settings.h"

namespace spile::project {

/// Where a table is defined.
struct TableEntry {
  TableName name;
  const Node* job;
  const Node* table;
  const Node* sources;
};

/// The name in the lake of a job or table: anything but letters, digits and `_` becomes `_`, and
/// leading underscores go.
std::string SanitizeName(std::string_view name);

/// The tables of the map `jobs`, in order. Fails if two would share a name, in any letter case.
Result<std::vector<TableEntry>> ListTables(const Node& jobs, const Node& sources,
                                           const std::string& folder);

/// Reads one of the project's `tables`, with its job's defaults and its parents.
Result<TableSettings> ReadTable(const TableEntry& entry, std::span<const TableEntry> tables,
                                const std::string& folder, Pass pass);

}  // namespace spile::project
