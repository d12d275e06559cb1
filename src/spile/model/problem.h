#pragma once

#include <string>
#include <vector>

#include "spile/core/error.h"

namespace spile::model {

struct Problem {
  enum class Severity { kError, kWarning };  ///< Only an error keeps a table from being built.

  Severity severity = Severity::kError;

  /// One of "definition", "source", "field", "expression", "cast", "double", "amount", "join",
  /// "key" and "relationship".
  std::string kind;
  std::string table;
  std::string part;   ///< The column, join alias or relationship at fault; empty for the table.
  std::string place;  ///< `file:line`, if the definition has one.
  std::string message;
  std::string fix;

  bool IsError() const { return severity == Severity::kError; }

  /// One line: the place, the table and part, the message and the fix.
  std::string ToString() const {
    return Format("{}{}{}{}{}: {}{}{}", place, place.empty() ? "" : ": ", table,
                  part.empty() ? "" : ".", part, message, fix.empty() ? "" : "; ", fix);
  }
};

using Problems = std::vector<Problem>;

}  // namespace spile::model
