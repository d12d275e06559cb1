#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spile/app/run/history.h"
#include "spile/app/workspace.h"
#include "spile/sync/position_commands.h"

namespace spile {

SPILE_JSON_FIELDS(TableState, version, rows, bookmarks, read_at, deletes_checked_at, compared_at,
                  comparable, comparison_overdue, missed, awaiting_backfill, unfinished_rows,
                  costs_quota, behind, cut_at, advice)

}  // namespace spile

// The status of tables. Only moving a position contacts a source.
namespace spile::app {

struct TableStatus {
  TableName table;
  TableState state;
  bool of_model = false;  ///< Its bookmarks then are the versions of its inputs.

  /// Whether runs have to look for vanished rows, as those that read past a watermark do.
  bool seeks_deletes = false;

  std::optional<Micros> as_of;      ///< When the last read that the table reflects began.
  std::optional<PastRun> last_run;  ///< The latest that has ended.
  bool running = false;
  bool unreadable = false;  ///< Its destination could not say whether it exists.
  bool differs = false;     ///< Its last verification, of this version, found differences.

  /// Never copied, unreadable, last run not ok, too old, or behind its inputs. Free of secrets.
  std::vector<Error> problems;
};
SPILE_JSON_FIELDS(TableStatus, table, state, of_model, seeks_deletes, as_of, last_run, running,
                  unreadable, differs, problems)

/// A table older than `max_age` has a problem.
Result<std::vector<TableStatus>> StatusOfTables(Workspace& workspace, const Names& selectors,
                                                std::optional<Micros> max_age,
                                                const Context& context);

/// Those of the selected tables whose last run has not ended well, or that have had none.
Result<Names> FailedTables(const Workspace& workspace, const Names& selectors);

/// The latest `limit` runs, latest first. With no selector, also those of tables that have since
/// left the project.
Result<std::vector<PastRun>> PastRuns(const Workspace& workspace, const Names& selectors,
                                      size_t limit, bool with_events);

/// The one table of a job or model that `selector` names.
Result<TableName> OneTable(const Workspace& workspace, const std::string& selector);

Result<TableState> PositionOf(Workspace& workspace, const TableName& table, const Context& context);

/// Sets a table's position or, with no value, forgets it.
Result<TableState> MovePosition(Workspace& workspace, const TableName& table,
                                const std::optional<std::string>& value, const Context& context);

}  // namespace spile::app
