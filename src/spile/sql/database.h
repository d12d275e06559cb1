#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spile/core/column.h"
#include "spile/core/context.h"

namespace spile::sql {

using Row = std::vector<std::optional<std::string>>;

struct ScalarFunction;

/// The process's budget bounds the memory and the threads. Zero takes all that it allows.
struct DatabaseOptions {
  std::string spill_folder;  ///< Takes what does not fit in memory; databases may share it.
  int64_t memory_bytes = 0;
  int threads = 0;

  /// Uses a running DuckDB, since starting one costs more than a small merge. Others use it at the
  /// same time, so change no setting, and create only temporary tables.
  bool shared = false;

  Names setup;  ///< Statements to run when DuckDB starts, which is on first use.
};

/// What DuckDB gets of the memory and the threads that its options ask for.
int64_t MemoryLimit(int64_t wanted);
int ThreadLimit(int wanted);

/// An in-memory DuckDB in UTC that installs and loads no extension. One thread at a time. A stop
/// request on the context cancels the running statement. A failure of files or memory is
/// `kStorage`; any other is `kUsage`. Both carry DuckDB's message.
class Database {
 public:
  static Result<std::unique_ptr<Database>> Open(const DatabaseOptions& options);

  /// For parsing and planning. It opens no file, has one thread, and is quick to get: the process
  /// has one such DuckDB, in which each gets a catalog of its own.
  static Result<std::unique_ptr<Database>> OpenForPlanning();

  virtual ~Database() = default;

  /// Later statements use at most so many of its threads. Zero lifts that limit.
  virtual void LimitThreads(int threads) = 0;

  virtual Status Execute(std::string_view statement, const Context& context) = 0;

  /// Streams a result, as at least one batch, so that even an empty one shows its schema. The sink
  /// must not use this database.
  virtual Status Query(std::string_view statement, const std::function<Status(const Batch&)>& sink,
                       const Context& context) = 0;

  /// A small result, as `CellText`.
  virtual Result<std::vector<Row>> Rows(std::string_view statement, const Context& context) = 0;

  /// The integer that a statement returns.
  virtual Result<int64_t> Integer(std::string_view statement, const Context& context) = 0;

  /// Appends a batch to the temporary table `table`, which the first call creates.
  virtual Status Append(std::string_view table, const Batch& batch, const Context& context) = 0;

  virtual Status Define(const ScalarFunction& function) = 0;
};

/// A quoted identifier.
std::string Identifier(std::string_view name);

/// Quoted identifiers with commas between them.
std::string Identifiers(const Names& names);

/// DuckDB's name for a type.
std::string TypeSql(const arrow::DataType& type);

/// The condition that rows `left` and `right` agree in `columns`, nulls included.
std::string SameValues(std::string_view left, std::string_view right, const Names& columns);

}  // namespace spile::sql
