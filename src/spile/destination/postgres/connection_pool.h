#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "spile/destination/postgres/connection.h"

namespace spile::postgres {

/// Connections that may be used again, since a logon costs more than a small merge. Threads may
/// share it.
class ConnectionPool {
 public:
  /// One that answers and has no temporary table, if there is any.
  std::optional<Connection> Take(const Context& context);

  /// Closes the connection unless it is idle.
  void Return(Connection connection);

 private:
  struct Idle {
    Connection connection;
    Micros since = 0;
  };

  std::mutex mutex_;
  std::vector<Idle> idle_;
};

}  // namespace spile::postgres
