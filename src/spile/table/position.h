#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "spile/core/clock.h"
#include "spile/core/error.h"
#include "spile/core/stored_amount.h"
#include "spile/core/text.h"
#include "spile/mask/mask.h"
#include "spile/table/coverage.h"

namespace spile {

/// The name of a feed's bookmark.
inline constexpr char kChangesBookmark[] = "changes";

/// A row that the source had, with its watermark. It shows whether the source has gone back.
struct Witness {
  Key key;
  std::string value;
};

/// How far one watermark or feed has been read.
struct Bookmark {
  std::string value;  ///< As its column spells it. Empty if the column has held no value yet.

  /// For a counter, which has no clock to subtract the overlap from: its recent values, oldest
  /// first, with the time when each was taken. An empty one stands for the time before the first.
  std::vector<std::pair<Micros, std::string>> history;

  std::vector<Witness> witnesses;  ///< The newest rows that were seen, newest first.
};

using Bookmarks = std::map<std::string, Bookmark>;

/// What a table's rows are a copy of. Bookmarks are only good for the source that they came from.
/// Its texts are stored as `Conceal` gives them.
struct SourceIdentity {
  std::string system;
  std::string object;
  std::string filter;
  Names key;
  std::string system_id;  ///< `Source::SystemId`.

  /// For people, and without secrets.
  std::string Describe() const;
};

/// The settings that decide what a table's stored rows mean.
struct StoredSettings {
  std::map<std::string, std::string> sources;  ///< The source's name for each renamed column.
  std::map<std::string, std::string> types;  ///< Those that the user chose, by the source's names.
  std::string type_mapping;
  std::string language;
  bool appends = false;
  bool keeps_deleted = false;
  Names joins;

  bool KeepsHistory() const { return appends || keeps_deleted; }
};

/// What a table's commit records beside its rows.
struct Position {
  SourceIdentity source;
  Bookmarks bookmarks;
  std::optional<Micros> read_at;
  std::optional<Micros> deletes_checked_at;
  std::optional<Micros> swept_at;  ///< When all keys were last compared with the source's.
  Coverage coverage;
  Names awaiting_backfill;
  Names retired;
  bool behind = false;  ///< A load that commits step by step has more steps to go.
  std::map<std::string, Names> children;  ///< The columns of each child table, by its name.
  StoredAmounts amounts;                  ///< For models, which ask no source.

  StoredMasks masks;
  std::optional<StoredMasks> former_masks;  ///< While values from before a change may remain.

  /// The `max_rows` that ended the last read, so that the table is no whole copy.
  std::optional<int64_t> cut_at;

  /// Nothing until a run has stored them: in an adopted table, and in format 1.
  std::optional<StoredSettings> settings;

  int64_t erasures = 0;          ///< How many there were. Unless none, their record must be read.
  int64_t erased_in_source = 0;  ///< How many erased rows the source had when it was last counted.

  /// A `HistoryRecord` as JSON, which is only passed on. Empty unless a history is read as stored.
  std::string history_record;

  std::string ToJson() const;

  /// Nothing for a table that spile has not written.
  static Result<std::optional<Position>> FromJson(const std::optional<std::string>& text);
};

}  // namespace spile
