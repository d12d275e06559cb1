#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spile/sql/database.h"

namespace spile::sql {

using DriverOptions = std::vector<std::pair<std::string, std::string>>;

struct Driver {
  std::string library;    ///< Loaded at run time; if empty, the DuckDB within spile.
  DriverOptions options;  ///< The database's.

  /// Gives a message of the driver its kind.
  Error (*explain)(std::string_view message) = nullptr;
};

/// The DuckDB within spile, for a database in memory. Makes the spill folder.
Driver DuckDbDriver(const DatabaseOptions& options);

/// A connection to a database, for one thread at a time. A stop request on the context cancels
/// the running statement.
class DriverConnection {
 public:
  static Result<std::unique_ptr<DriverConnection>> Open(const Driver& driver);

  virtual ~DriverConnection() = default;

  /// Another connection to the same database, which lasts as long as any of them.
  virtual Result<std::unique_ptr<DriverConnection>> Another() const = 0;

  virtual Status Execute(std::string_view statement, const Context& context) = 0;

  /// Streams a result, as at least one batch.
  virtual Status Query(std::string_view statement, const std::function<Status(const Batch&)>& sink,
                       const Context& context) = 0;

  /// Loads at least one batch where `options` say.
  virtual Status Ingest(const DriverOptions& options, std::vector<Batch> batches,
                        const Context& context) = 0;

  /// What the driver keeps for this connection, in a layout of its own.
  virtual const void* driver_state() const = 0;
};

/// A sink that appends to `rows`, as `CellText`.
std::function<Status(const Batch&)> CollectRows(std::vector<Row>& rows);

}  // namespace spile::sql
