#pragma once

#include <string>

#include "spile/destination/database/snapshot.h"
#include "spile/destination/destination.h"

namespace spile::database {

/// A column of the row `s` in its recorded type, whatever others have done to it.
std::string RecordedValue(const Snapshot& snapshot, const arrow::Field& field);

/// Whether every product compares values of the type as spile does.
bool ComparesAlike(const arrow::DataType& type);

/// A scan's condition and order in the database's SQL, for the row `s`.
struct RemoteScan {
  std::string filter;  ///< Keeps every row that matches, and perhaps more.
  std::string order;   ///< An ORDER BY clause, or empty.

  /// Conditions on a row. Unless one holds, the database tests and sorts it just as spile does.
  Names doubts;
};

RemoteScan Translate(const Scan& scan, const Snapshot& snapshot);

}  // namespace spile::database
