#pragma once

#include <memory>
#include <string>

#include "spile/commit/rows.h"
#include "spile/model/build_record.h"
#include "spile/model/query.h"
#include "spile/sql/temporary_table.h"

namespace spile::model {

/// The partitions of a table on which the changes in its inputs bear, and their new rows. All other
/// rows are provably as a whole build would give them.
class Increment {
 public:
  /// Null if the table is better built whole: it is small, much has changed, or the query gives no
  /// proof. `last` and `now` must have the same definition and inputs. An error, or a fault that a
  /// join check finds, is left for the whole build to report.
  static std::unique_ptr<Increment> Compute(const Query& query, const Rows& stored,
                                            const BuildRecord& last, const BuildRecord& now);

  explicit Increment(sql::Database& database)
      : partitions_(database), replaced_(database), rows_(database) {}

  /// The new rows, as a table.
  const std::string& rows() const { return rows_.name(); }

  /// The stored rows of the partitions, as a table.
  const std::string& replaced() const { return replaced_.name(); }

  /// The rows of `relation` that lie in the partitions, and those that do not.
  std::string Within(const std::string& relation) const { return Joined(relation, "SEMI"); }
  std::string Outside(const std::string& relation) const { return Joined(relation, "ANTI"); }

 private:
  friend class IncrementFinder;

  std::string Joined(const std::string& relation, std::string_view kind) const {
    return Format("(FROM {} s {} JOIN {} k ON {})", relation, kind, partitions_.name(), in_result_);
  }

  sql::TemporaryTable partitions_;
  std::string in_result_;  ///< The condition that a row `s` of the table is in a partition `k`.
  sql::TemporaryTable replaced_;
  sql::TemporaryTable rows_;
};

}  // namespace spile::model
