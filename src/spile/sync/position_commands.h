#pragma once

#include <map>
#include <optional>
#include <string>

#include "spile/table/table_settings.h"

namespace spile {

/// How far a table has been copied, as its own latest commit says.
struct TableState {
  std::optional<int64_t> version;  ///< Nothing if the table does not exist.
  int64_t rows = 0;
  std::map<std::string, std::string> bookmarks;  ///< By watermark; a feed's is called "changes".
  std::optional<Micros> read_at;                 ///< When the read behind the bookmarks began.
  std::optional<Micros> deletes_checked_at;
  std::optional<Micros> compared_at;  ///< Every row has been compared with the source since then.
  bool comparable = true;             ///< Otherwise only a whole read compares its rows.
  bool comparison_overdue = false;    ///< Some rows have not been compared within `sweep_every`.
  int64_t missed = 0;  ///< Changes that only comparisons have found, since the last whole read.
  Names awaiting_backfill;      ///< New columns that were left out, or left unfilled.
  int64_t unfinished_rows = 0;  ///< Staged by a load that the next run will resume.

  /// It is kept current within a quota, so deletes are not looked for and old rows not read again.
  bool costs_quota = false;
  bool behind = false;            ///< Its load has more steps to go.
  std::optional<int64_t> cut_at;  ///< The `max_rows` that ended its last read.
  Names advice;                   ///< On the table's upkeep.
};

/// Does not use the job's source, which may be null.
Result<TableState> ShowPosition(const TableJob& job, const Context& context);

/// Makes the next run read from `value`: a time, date or number for watermarks, or a token for
/// changes. Adopts a table that another tool wrote.
Status SetPosition(const TableJob& job, const std::string& value, const Context& context);

/// Forgets the position, so that the next run reads everything, and ends any subscription.
Status ResetPosition(const TableJob& job, const Context& context);

}  // namespace spile
