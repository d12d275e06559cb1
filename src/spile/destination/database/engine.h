#pragma once

#include <memory>
#include <string>
#include <vector>

#include "spile/core/context.h"
#include "spile/destination/common.h"
#include "spile/destination/database/dialect.h"
#include "spile/sql/database.h"
#include "spile/stage/part.h"

namespace spile::database {

/// Where rows are loaded.
struct LoadTarget {
  std::string table;   ///< As SQL names it.
  Schema schema;       ///< The columns' stored names, with spile's types.
  bool fresh = false;  ///< The open transaction has created or truncated it.
};

/// One connection, for one thread. Closing it rolls back an open transaction, and no later session
/// sees its temporary tables. A row that the product has no room for is `kTooLarge`. A stop request
/// cancels the running statement, after which the session may be of no more use.
class Session {
 public:
  virtual ~Session() = default;

  virtual Status Execute(const std::string& statement, const Context& context) = 0;

  /// A small result, as text.
  virtual Result<std::vector<sql::Row>> Rows(const std::string& query, const Context& context) = 0;

  /// Bulk-loads batches that `Pack` gave. The table is a temporary one, unless the dialect
  /// `copies`.
  virtual Status Load(const LoadTarget& target, const BatchSource& source,
                      const Context& context) = 0;

  /// Streams a query whose columns are `Dialect::Fetched` values, as batches of `schema`.
  virtual Status Fetch(const std::string& query, const Schema& schema, const BatchSink& sink,
                       const Context& context) = 0;
};

enum class Access {
  kRead,
  kWrite,
  kProbe,  ///< Writes, but keeps nothing.
};

/// One database of one product. May be shared among threads, each of which holds at most one
/// session at a time.
class Engine {
 public:
  virtual ~Engine() = default;

  /// Names the database, without a secret.
  virtual std::string Identity() const = 0;

  /// What other programs call it in their SQL.
  virtual std::string DatabaseName() const = 0;

  virtual const Dialect& dialect() const = 0;
  virtual Result<std::unique_ptr<Session>> Connect(Access access, const Context& context) = 0;

  /// Removes what the product has kept of the former rows and records of `table`. Returns what is
  /// beyond reach, as `Table::Purge` does.
  virtual Result<Names> Purge(const Address& table, const Context& context) = 0;
};

/// The number that a query returns.
Result<int64_t> QueryNumber(Session& session, const std::string& query, const Context& context);

/// `Session::Rows`, checked against a count where the driver may cut results short.
Result<std::vector<sql::Row>> AllRows(Session& session, const Dialect& dialect,
                                      const std::string& query, const Context& context);

/// How many rows a query has.
Result<int64_t> CountRows(Session& session, const std::string& query, const Context& context);

/// The failure of a result that ended early.
std::unexpected<Error> CutShort(int64_t received, int64_t expected);

Status ExecuteAll(Session& session, const Names& statements, const Context& context);

}  // namespace spile::database
