#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spile/read/staged_read.h"
#include "spile/reconcile/corrections.h"
#include "spile/table/position.h"

namespace spile {

/// A table, and the rows that a run has read and staged for it.
struct StagedTable {
  const TableJob& job;
  Table& table;
  const Projection& projection;
  const ReadPlan& plan;
  const Staged& staged;
  sql::Database& database;

  bool IsLarge() const { return table.rows() > job.settings.large_rows; }

  /// About where lookups by key come to cost more requests than a read of all keys.
  int64_t MaxLookups() const { return std::max<int64_t>(400, table.rows() / 250); }
};

/// Finds what a read of changes has missed.
class Reconciler {
 public:
  virtual ~Reconciler() = default;

  /// Stages in `corrections` what else the table needs, and records the check in `next`.
  virtual Status Reconcile(const StagedTable& table, Corrections& corrections, Position& next,
                           const Context& context) const = 0;
};

/// Where a run has read whole objects again, such as the items of a changed header, removes the
/// rows that they no longer have.
std::unique_ptr<Reconciler> ObjectReconciler();

/// Finds the keys on which a table still differs from its source: deletes, which no watermark
/// shows, and rows that a watermark passed over. A key only counts as deleted when a lookup of it,
/// or a complete sweep, misses it. With `needs_count`, it does nothing unless the source counts.
std::unique_ptr<Reconciler> KeyReconciler(bool needs_count);

/// Compares the key ranges that are due with the source, by value. It must come last. `dated` is as
/// `SyncStrategy::Dated` gives it.
std::unique_ptr<Reconciler> RollingComparison(std::optional<Condition> dated);

/// Whether that comparison is going to read all rows, which also finds every delete.
bool ComparesWhole(const StagedTable& table, const Coverage& coverage);

/// Reads all of the source's keys, and corrects those on which the table differs.
Status SweepKeys(const StagedTable& table, Corrections& corrections, Position& next,
                 const Context& context);

/// Whether a sweep may read the table now: a large one only once in `sweep_every`.
bool MaySweep(const StagedTable& table, const Position& next, const Context& context);

}  // namespace spile
