#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "spile/core/column.h"
#include "spile/core/condition.h"
#include "spile/core/context.h"
#include "spile/core/table_name.h"
#include "spile/destination/comments.h"
#include "spile/sql/database.h"
#include "spile/stage/part.h"
#include "spile/storage/storage.h"

namespace spile {

/// One atomic change to a table.
struct Commit {
  enum class Kind {
    kReplace,
    kAppend,
    kMerge,  ///< Each key stands once among the parts; `kDeleteColumn` marks deletes.
  };

  Kind kind = Kind::kAppend;
  Schema schema;  ///< The table's afterwards. Unless replacing, it may only add or widen columns.
  Names key;      ///< Null keys match each other.
  std::vector<Part> parts;              ///< In the table's `Staging()`. May be none.
  std::optional<std::string> position;  ///< Opaque. Replaces the stored one, even if absent.

  /// A run found rows and schema as they should be, so `position` is as true of the present
  /// version as the stored one. It may be kept without a new version.
  bool idle = false;

  /// A merge that only deletes, and removes every row that has one of its values of `key`. That is
  /// any columns, and the table keeps the key that it has.
  bool erases = false;

  /// Unless empty, a merge without deletes that changes only these columns of the stored rows. The
  /// table must be one that `UpdatesColumns`.
  Names updates;

  std::optional<Comments> comments;  ///< Without them, the table keeps those that it has.
};

/// What a reader needs of a table, so that a remote one need not be fetched whole. More rows and
/// columns than these may be given; the default needs all.
struct Scan {
  Names columns;    ///< Of the table's schema. Empty for all.
  Condition where;  ///< Bound to the table's schema.

  /// Unless `key` is empty, only rows whose `key` stands in the relation `keys` are needed. Null
  /// keys match each other. The relation's types may be wider than the table's.
  Names key;
  std::string keys;

  /// Few of the table's files hold any of those keys, so it pays to search them before reading.
  bool sparse = false;

  /// More columns of a sparse key: text, for which `keys` has the integer that it spells.
  Names spelt_key;

  /// If set, only the first so many rows that match `where` are needed. They come by `order`, with
  /// nulls last, and otherwise in any order.
  std::optional<int64_t> limit;
  std::vector<std::pair<std::string, bool /*descending*/>> order;

  /// Only the number of rows that match `where` is needed, so one of them may stand for all.
  bool counted = false;
};

struct MaintainOptions {
  Micros retention = 7 * kDay;  ///< Unused files younger than this stay.
  Names spare;                  ///< Paths in `Staging()` that unfinished loads need.
  std::vector<int64_t> pinned;  ///< Versions that stay readable, however old.
  bool dry_run = false;

  /// A run asks for it, not the user. It then rewrites only what is worth the cost, and removes
  /// nothing from a table whose user has not agreed to that.
  bool automatic = false;
};

struct Maintenance {
  int64_t files_compacted = 0;
  int64_t files_written = 0;
  int64_t files_removed = 0;
  int64_t bytes_freed = 0;
};

/// A table as it stood when it was opened, which may be before its first commit.
class Table {
 public:
  virtual ~Table() = default;

  /// Nothing until the first commit.
  virtual std::optional<int64_t> version() const = 0;

  /// Null until the first commit.
  virtual Schema schema() const = 0;
  virtual int64_t rows() const = 0;

  /// An opaque text that changes whenever rows or schema do, but not with the position alone, nor
  /// with the table's place. It may be long.
  virtual std::string Revision() const = 0;

  /// Empty, and so of no format, if one was stored and has been lost.
  virtual std::optional<std::string> position() const = 0;

  /// Whether the rows were replaced or salvaged after `position` was stored.
  virtual bool overwritten() const = 0;

  /// Whether another program is known to have changed any rows since then.
  virtual bool edited() const { return overwritten(); }

  /// Fails, naming the cause, if this table cannot be written or is another program's.
  virtual Status CheckWritable() const = 0;

  /// Lets the next `Write` make another program's table spile's, where that can be done. Returns
  /// whether it is such a table.
  virtual bool Adopt() { return false; }

  /// Fails with `kData`, naming it, if a file of the table is missing or cut short.
  virtual Status CheckIntact(const Context& /*context*/) const { return {}; }

  /// Fails with `kData` if the files that others read are copies, and not those last committed.
  /// Any `Write` mends that.
  virtual Status CheckDelivered() const { return {}; }

  /// Goes on without lost files, and notes what is lost with them. Writes nothing: their rows no
  /// longer show here, and the next `Write` drops them. Returns whether there were any.
  virtual Result<bool> Salvage(const Context& /*context*/) { return false; }

  /// Whether a merge may name `Commit::updates`, which spares reading the other columns first.
  virtual bool UpdatesColumns() const { return false; }

  /// Where parts for this table are to be written.
  virtual std::shared_ptr<Storage> Staging() const = 0;

  /// Where the files lie that `Relation` may read.
  virtual Names Folders() const { return {Staging()->Locate("")}; }

  /// A parenthesised SELECT of the rows, valid in `database`. DuckDB pushes columns and conditions
  /// into it.
  virtual Result<std::string> Relation(const Scan& scan, sql::Database& database,
                                       const Context& context) const = 0;

  /// Commits, if the table still holds the rows and position that it had when opened, and returns
  /// the new version. Parts then belong to the table. Fails with `kConflict` if another writer came
  /// first; only after `kOutcomeUnknown` may the table have changed.
  virtual Result<int64_t> Write(const Commit& commit, sql::Database& database,
                                const Context& context) = 0;

  /// Compacts small files, and removes those that no retained version needs.
  virtual Result<Maintenance> Maintain(const MaintainOptions& options, const Context& context) = 0;

  /// What the user could do to make the table cheaper to keep.
  virtual Result<Names> Advice(const Context& /*context*/) const { return Names(); }

  /// Forgets the table's past for good, whatever its age: old versions with their files, bounds and
  /// positions, hidden rows, all staged parts, and cached copies. The latest rows and position
  /// stay, perhaps as a new version, so open the table again afterwards. It may follow a `Write`,
  /// be stopped at any moment, and be repeated. The caller keeps other runs away.
  ///
  /// Returns what may still hold old values and is beyond reach, each as a phrase for the user.
  virtual Result<Names> Purge(const Context& context) = 0;
};

/// A place that holds tables. It knows nothing of SAP, and may be shared among threads.
class Destination {
 public:
  virtual ~Destination() = default;

  /// Tells this place from any other, without a secret.
  virtual std::string Identity() const = 0;

  /// Whether its tables take `Commit::Kind::kMerge`.
  virtual bool Merges() const = 0;

  /// Whether its tables are files, without which `Table::CheckIntact` has nothing to find.
  virtual bool HoldsFiles() const { return false; }

  /// Whether runs should maintain its tables now and then.
  virtual bool WantsUpkeep() const { return false; }

  /// Tests, step by step, that tables can be written, and leaves nothing behind. The error names
  /// the step that failed, with the fix.
  virtual Status Check(const CheckSink& passed, const Context& context) = 0;

  /// Takes a snapshot. Writes nothing.
  virtual Result<std::unique_ptr<Table>> Open(const TableName& name, const Context& context) = 0;

  /// The tables that exist.
  virtual Result<std::vector<TableName>> List(const Context& context) = 0;
};

}  // namespace spile
