#include "spile/sql/confine.h"

#include "spile/sql/parquet_scan.h"

namespace spile::sql {

Status RequireOnlyTables(const QueryInputs& inputs) {
  const Names harmless = {"generate_series", "json_each", "json_tree", "range", "unnest"};
  for (const std::string& function : inputs.table_functions) {
    if (Contains(harmless, function)) continue;
    return Fail(ErrorKind::kUsage,
                "{}() cannot be used here, where SQL reads only the project's tables",
                Abbreviate(function));
  }
  return {};
}

Names Confinement(const Names& folders) {
  Names quoted;
  // DuckDB judges a pattern as well as the files that it matches.
  for (const std::string& folder : folders) {
    quoted.insert(quoted.end(), {Quote(folder + "/"), MatchOnly(folder + "/")});
  }
  return {Format("SET allowed_directories = [{}]", Join(quoted, ", ")),
          "SET enable_external_access = false"};
}

Status Confine(Database& database, const Names& folders, const Context& context) {
  for (const std::string& statement : Confinement(folders)) {
    SPILE_TRY(database.Execute(statement, context));
  }
  return {};
}

}  // namespace spile::sql
