#pragma once

#include <memory>
#include <optional>
#include <string>

#include "spile/strategy/strategy.h"
#include "spile/table/drift.h"

namespace spile {

/// What a run of one table is going to do. Nothing in it changes once `Prepare` has returned.
struct PreparedRun {
  const TableJob& job;
  RunOptions options;
  const StrategyKind& kind;
  std::unique_ptr<Table> table;
  Projection projection;
  std::unique_ptr<SyncStrategy> strategy;

  /// The stored position, under the present source, settings and columns. A whole read has no
  /// bookmarks.
  Position position;

  bool moved = false;             ///< The same system has another address than it had.
  bool remasks_in_place = false;  ///< As in `Drift`. Such a run cannot load: see `PrepareLoad`.
  Extent extent;
  std::optional<Changes> changes;
  StoredRows stored;
  Names schema_changes;
  const WriteMode* write_mode = nullptr;

  /// "full", "incremental" or "changes".
  std::string How() const { return extent.whole ? "full" : kind.how; }

  bool costs_quota() const { return projection.capabilities().costs_quota; }
};

/// Opens both ends of a table, chooses its strategy and write mode, and compares the stored
/// position and schema with the present ones. Reads no rows and writes nothing. Fails if a run
/// would lose changes or values. `open` is as for `OpenProjection`.
Result<PreparedRun> Prepare(const TableJob& job, const RunOptions& options, const Context& context,
                            const std::shared_ptr<SourceObject>& open = nullptr);

/// Compares the table's columns with the source's, and completes `run`: it may come to read
/// everything, or leave new columns out. Returns whether the table must be rebuilt. Fails if stored
/// values would be lost or mixed with values of another meaning, unless the user has agreed.
Result<bool> DecideShape(const Drift& drift, PreparedRun& run);

}  // namespace spile
