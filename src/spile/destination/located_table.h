#pragma once

#include <string>
#include <vector>

#include <arrow/type.h>

#include "spile/destination/destination.h"

namespace spile {

/// How another program's SQL finds a table. Names are as they are stored.
struct Location {
  struct Column {
    std::string name;
    std::string type;
  };

  /// The columns that DuckDB sees in files of this schema.
  static std::vector<Column> InFiles(const arrow::Schema& schema) {
    std::vector<Column> columns;
    for (const auto& field : schema.fields()) {
      columns.push_back({field->name(), sql::TypeSql(*field->type())});
    }
    return columns;
  }

  std::string product = "DuckDB";  ///< Whose SQL it is.
  std::vector<Column> columns;     ///< One for each of the table's own.

  std::string scan;  ///< For files, the call that reads them. The rest is for a database.

  std::string database;
  bool exact_database = true;  ///< Otherwise it is as the user wrote it, and takes no quotes.
  std::string schema;
  std::string table;
};

/// Besides `Table`, for one that others can read without spile.
class LocatedTable {
 public:
  virtual ~LocatedTable() = default;

  /// The table must exist. Fails if a reader would not get its values.
  virtual Result<Location> Locate() const = 0;
};

}  // namespace spile
