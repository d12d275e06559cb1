#pragma once

#include <memory>
#include <string>

#include "spile/commit/write_mode.h"

namespace spile {

/// A load that has been compared with its table, and is ready to be committed. Until it is, the
/// load's own parts stay as they are, and those staged for the write go with this object.
class PendingWrite {
 public:
  /// Writes nothing to the table. Fails with `kData` if it would lose a column's values.
  static Result<std::unique_ptr<PendingWrite>> Plan(Load load, Table& table,
                                                    sql::Database& database,
                                                    const Context& context);

  PendingWrite(Load load, Rows rows, WritePlan plan);
  ~PendingWrite();

  const Load& load() const { return load_; }

  const Applied& counts() const { return plan_.counts; }

  /// Fails with `kMassDelete` if the table would lose more rows than the load's `max_delete`.
  /// `cause` says what is known of why they went.
  Status CheckMassDelete(std::string_view cause = "") const;

  /// Saves the rows that are about to go in the `_deleted` table of `name`, if the load keeps one.
  Status SaveDeleted(Destination& destination, const TableName& name);

  /// Commits rows and position, unless that would change neither. The load's parts are then used
  /// up.
  Result<Applied> Commit();

 private:
  Load load_;
  Rows rows_;
  WritePlan plan_;
};

/// All steps of a `PendingWrite` to `table`, which `destination` opened as `name`.
Result<Applied> Apply(const Load& load, Destination& destination, const TableName& name,
                      Table& table, sql::Database& database, const Context& context);

}  // namespace spile
