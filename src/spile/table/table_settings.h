#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spile/commit/load.h"
#include "spile/core/clock.h"
#include "spile/core/condition.h"
#include "spile/core/table_name.h"
#include "spile/source/source.h"

namespace spile {

/// Only `strategy/chooser.cc` acts on it. Saved plans hold its number.
enum class Mode { kFull, kIncremental, kChanges };
enum class Write { kMerge, kAppend };

struct TableSettings;

/// Tells that a row may have changed: a column, a date with a time, or a changed parent row.
struct Watermark {
  std::string column;
  std::string time;
  std::shared_ptr<const TableSettings> parent;  ///< Has watermarks of its own, and no cycle.
  Names join;
  Names parent_join;  ///< The parent's column for each of those.
};

/// One table of a job. Columns go by the source's names, in any letter case.
struct TableSettings {
  TableName name;
  ObjectSettings object;
  Mode mode = Mode::kFull;
  std::vector<Watermark> watermarks;
  std::optional<Micros> overlap;
  Write write = Write::kMerge;
  Deletes deletes = Deletes::kMove;
  Micros sweep_every = 7 * kDay;

  /// Above this many rows, nothing that reads the whole table happens unasked.
  int64_t large_rows = 10'000'000;

  std::optional<int64_t> max_rows;  ///< For a trial; only in `Mode::kFull`.

  Names columns;    ///< Empty for all.
  Condition where;  ///< Not yet bound.
  std::map<std::string, std::string> rename;

  /// Whether the table holds rows that the source no longer has.
  bool KeepsHistory() const { return write == Write::kAppend || deletes == Deletes::kKeep; }
};

/// A table with both of its ends.
struct TableJob {
  TableSettings settings;
  std::shared_ptr<Source> source;
  std::shared_ptr<Destination> destination;
  std::string state_folder;  ///< The project's `.spile`, or its profile's folder in there.
};

}  // namespace spile
