#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spile/table/table_settings.h"

namespace spile {

/// Columns go by their names in the table.
struct VerifyOptions {
  bool rows = false;    ///< Compares every value.
  bool repair = false;  ///< Corrects the keys that differ; implies `rows`.
  bool allow_mass_delete = false;
  bool spend_quota = false;  ///< Without it, a source with a quota is only asked for counts.
  Condition where;           ///< Not yet bound.
  Names sum;
  Names by;
};

struct Difference {
  enum class Kind { kMissing, kExtra, kChanged };  ///< As seen from the copy.

  Kind kind;
  Key key;
  Names columns;  ///< Those that differ, in a changed row.
};

/// One column's exact total within one group.
struct Total {
  Key group;
  std::string column;
  std::optional<std::string> source;
  std::optional<std::string> copy;
};

struct Verification {
  int64_t version = 0;  ///< Of the table that was compared.
  int64_t source_rows = 0;
  int64_t copy_rows = 0;
  Names key;
  int64_t missing = 0;
  int64_t extra = 0;
  int64_t changed = 0;
  std::vector<Difference> differences;  ///< The first 1,000.
  std::vector<Total> totals;
  bool agrees = false;
  std::optional<int64_t> repaired_version;
  int64_t erased = 0;  ///< Rows of the source that an erasure keeps out. No other figure has them.
  Micros started = 0;
  Micros ended = 0;
  std::string source;  ///< The object and its system, for people.
};

/// Compares a table with its source. Writes only when repairing, and touches no subscription.
Result<Verification> VerifyTable(const TableJob& job, const VerifyOptions& options,
                                 const Context& context);

}  // namespace spile
