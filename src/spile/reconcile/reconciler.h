#pragma once

#include <memory>
#include <string>
#include <vector>

#include "spile/reconcile/corrections.h"
#include "spile/table/position.h"

namespace spile {

/// A table, and the rows that a run has staged for it.
struct StagedTable {
  const TableJob& job;
  const Table& table;
  const Projection& projection;
  const std::vector<Part>& staged;
  std::string load_id;  ///< A read that was cut short carries on while this stays the same.
  sql::Database& database;
};

/// Finds what a read of changes has missed.
class Reconciler {
 public:
  virtual ~Reconciler() = default;

  /// Stages in `corrections` what else the table needs, and records the check in `next`.
  virtual Status Reconcile(const StagedTable& table, Corrections& corrections, Position& next,
                           const Context& context) const = 0;
};

/// Finds the keys on which a table still differs from its source: deletes, which no watermark
/// shows, and rows that a watermark passed over. A key only counts as deleted when a lookup of it,
/// or a complete sweep, misses it. With `needs_count`, it does nothing unless the source counts.
std::unique_ptr<Reconciler> KeyReconciler(bool needs_count);

}  // namespace spile
