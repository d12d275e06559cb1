#pragma once

#include <memory>
#include <string>

#include "spile/reconcile/verify.h"
#include "spile/sql/unlike_rows.h"

namespace spile {

/// Compares a source's rows with a table's, in DuckDB.
struct Comparison {
  sql::Database& database;
  std::string source;  ///< Each a parenthesised SELECT.
  std::string copy;
  Names key;
  Names values;  ///< The other columns to compare.

  /// The table also holds rows that the source no longer has.
  bool keeps_history = false;

  /// It also holds versions, of which a key's newest by `_loaded_at` is compared.
  bool keeps_versions = false;

  sql::RowSums* source_sums = nullptr;  ///< Of the rows of `source`, if known.

  /// The two functions that follow narrow `source` and `copy` to these rows.
  std::unique_ptr<sql::UnlikeRows> unlike;

  /// Fills the table `outdated` with the keys whose rows the table lacks, or holds with other
  /// values.
  Status FindOutdated(const Context& context);

  /// Counts and names the rows that differ.
  Status FindDifferences(Verification& verification, const Context& context);

  /// After either: selects the source's rows that the table lacks, or holds with other
  /// values.
  std::string Outdated() const;

  /// After `FindDifferences`: selects the keys that only the table has.
  std::string Extra() const;

  /// Before either: sums exactly, on both sides.
  Result<std::vector<Total>> Totals(const Names& sum, const Names& by,
                                    const Context& context) const;
};

}  // namespace spile
