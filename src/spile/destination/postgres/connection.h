#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "spile/core/context.h"
#include "spile/destination/postgres/postgres_destination.h"
#include "spile/sql/database.h"

struct pg_conn;

namespace spile::postgres {

/// A libpq connection whose every wait ends on a stop request, which cancels the statement. After
/// that, or a failure in the midst of a COPY, it can only be closed.
class Connection {
 public:
  using BytesSink = std::function<Status(std::string_view)>;

  /// Fails unless the server is recent enough and its database holds UTF-8.
  static Result<Connection> Open(const Settings& settings, const Context& context);

  /// Runs statements, and returns the rows of the last.
  Result<std::vector<sql::Row>> Run(const std::string& statements, const Context& context);

  /// Runs a COPY FROM STDIN of what `produce` gives to its sink.
  Status CopyIn(const std::string& statement,
                const std::function<Status(const BytesSink&)>& produce, const Context& context);

  /// Runs a COPY TO STDOUT. `sink` gets a row at a time.
  Status CopyOut(const std::string& statement, const BytesSink& sink, const Context& context);

  /// Whether it is sound, and outside any statement and transaction.
  bool IsIdle() const;

 private:
  using Handle = std::unique_ptr<pg_conn, void (*)(pg_conn*)>;

  explicit Connection(Handle handle) : handle_(std::move(handle)) {}

  Status Wait(bool to_write, const Context& context);
  Status Flush(const Context& context);
  Result<std::vector<sql::Row>> Results(const Context& context);
  std::unexpected<Error> Lost() const;

  Handle handle_;
};

}  // namespace spile::postgres
