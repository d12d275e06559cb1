#include "spile/destination/postgres/connection_pool.h"

#include <utility>

namespace spile::postgres {
namespace {

/// A firewall may have dropped an older connection, which would take minutes to notice.
constexpr Micros kMaxIdle = 30 * kSecond;

}  // namespace

std::optional<Connection> ConnectionPool::Take(const Context& context) {
  std::unique_lock lock(mutex_);
  std::erase_if(idle_, [](const Idle& idle) { return Ticks() - idle.since > kMaxIdle; });
  if (idle_.empty()) return std::nullopt;
  Connection connection = std::move(idle_.back().connection);
  idle_.pop_back();
  lock.unlock();
  if (!connection.Run("DISCARD TEMP", context)) return std::nullopt;
  return connection;
}

void ConnectionPool::Return(Connection connection) {
  if (!connection.IsIdle()) return;
  const std::scoped_lock lock(mutex_);
  idle_.push_back({std::move(connection), Ticks()});
}

}  // namespace spile::postgres
