#pragma once

#include <functional>
#include <stop_token>
#include <vector>

#include "spile/app/workspace.h"
#include "spile/reconcile/verify.h"
#include "spile/sync/preview.h"
#include "spile/sync/run.h"

// Work on several tables at once. Each function fails as a whole only for a fault of the project or
// the selectors, before any row is read; otherwise every table has an outcome of its own.
namespace spile::app {

template <typename T>
struct Outcome {
  TableName table;
  Result<T> result;
  Micros duration = 0;
};

template <typename T>
using Outcomes = std::vector<Outcome<T>>;

/// Observes the work on tables. It is called from many threads.
class Observer {
 public:
  virtual ~Observer() = default;

  /// The result must stay valid until `End`.
  virtual Progress& Begin(const TableName& table) = 0;
  virtual void End(const TableName& table, const Status& status) = 0;
};

/// Brings one table up to date, from any thread.
using Copier =
    std::function<Result<SyncReport>(const TableJob&, const RunOptions&, const Context&)>;

/// Copies tables, then builds the models' tables that are selected or read those, and records each
/// in the history. A model's table reports `how` as "model" or "unchanged".
Result<Outcomes<SyncReport>> Run(Workspace& workspace, const Names& selectors,
                                 const RunOptions& options, Observer& observer,
                                 const std::stop_token& stop, const Copier& copy = SyncTable);

Result<Outcomes<SyncPreview>> DryRun(Workspace& workspace, const Names& selectors,
                                     const RunOptions& options, Observer& observer,
                                     const std::stop_token& stop);

Result<Outcomes<Verification>> Verify(Workspace& workspace, const Names& selectors,
                                      const VerifyOptions& options, Observer& observer,
                                      const std::stop_token& stop);

/// Contacts no source.
Result<Outcomes<Maintenance>> Maintain(Workspace& workspace, const Names& selectors,
                                       const MaintainOptions& options, Observer& observer,
                                       const std::stop_token& stop);

}  // namespace spile::app
