#include "spile/sql/database.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include <arrow/type.h>

#include "spile/core/budget.h"
#include "spile/sql/adbc.h"
#include "spile/sql/confine.h"
#include "spile/sql/hash_function.h"
#include "spile/sql/scalar_function.h"
#include "spile/sql/temporary_table.h"

namespace spile::sql {
namespace {

/// How many statements that may use several threads are running in this process.
std::atomic<int> parallel_statements;

Result<std::unique_ptr<DriverConnection>> StartDuckDb(const DatabaseOptions& options) {
  SPILE_ASSIGN(auto connection, DriverConnection::Open(DuckDbDriver(options)));
  SPILE_TRY(connection->Execute("SET GLOBAL TimeZone = 'UTC'", {}));
  SPILE_TRY(DefineHashFunction(*connection));
  for (const std::string& statement : options.setup) SPILE_TRY(connection->Execute(statement, {}));
  return connection;
}

/// A connection to the shared DuckDB. That starts anew for another project, or after a fatal error.
Result<std::unique_ptr<DriverConnection>> JoinSharedDuckDb(const std::string& spill_folder) {
  static std::mutex mutex;
  static std::string folder;
  // It is never destroyed, since DuckDB's own statics may go first.
  static auto& keeper = *new std::unique_ptr<DriverConnection>;
  const std::scoped_lock lock(mutex);
  if (!keeper || folder != spill_folder || !keeper->Execute("SELECT 1", {})) {
    SPILE_ASSIGN(keeper, StartDuckDb({.spill_folder = spill_folder, .threads = 1}));
    folder = spill_folder;
  }
  return keeper->Another();
}

class DuckDb : public Database {
 public:
  explicit DuckDb(DatabaseOptions options, std::unique_ptr<DriverConnection> connection = nullptr)
      : options_(std::move(options)),
        max_threads_(options_.shared ? 1 : ThreadLimit(options_.threads)),
        threads_(max_threads_),
        connection_(std::move(connection)) {}

  void LimitThreads(int threads) override {
    limit_ = threads > 0 ? std::min(threads, max_threads_) : max_threads_;
  }

  Status Execute(std::string_view statement, const Context& context) override {
    const auto execute = [&] { return connection_->Execute(statement, context); };
    return Run(execute, execute);
  }

  Status Query(std::string_view text, const std::function<Status(const Batch&)>& sink,
               const Context& context) override {
    return Run(
        [&] { return connection_->Query(text, sink, context); },
        [&] { return connection_->Query(text, [](const Batch&) { return Status(); }, context); });
  }

  Result<std::vector<Row>> Rows(std::string_view statement, const Context& context) override {
    std::vector<Row> rows;
    SPILE_TRY(Query(statement, CollectRows(rows), context));
    return rows;
  }

  Result<int64_t> Integer(std::string_view statement, const Context& context) override {
    SPILE_ASSIGN(const std::vector<Row> rows, Rows(statement, context));
    if (rows.size() == 1 && rows[0].size() == 1) {
      if (const auto integer = rows[0][0].and_then(ParseInteger)) return *integer;
    }
    return Fail(ErrorKind::kUsage, "{} did not return one integer", Abbreviate(statement));
  }

  Status Append(std::string_view table, const Batch& batch, const Context& context) override {
    SPILE_TRY(Connect());
    return connection_->Ingest({{"adbc.ingest.target_table", std::string(table)},
                                {"adbc.ingest.temporary", "true"},
                                {"adbc.ingest.mode", "adbc.ingest.mode.create_append"}},
                               {batch}, context);
  }

  Status Define(const ScalarFunction& function) override {
    SPILE_TRY(Connect());
    return DefineFunction(*connection_, function);
  }

 private:
  /// On first use, since starting DuckDB takes a while and a plain load asks it nothing.
  Status Connect() {
    if (connection_) return {};
    SPILE_ASSIGN(connection_,
                 options_.shared ? JoinSharedDuckDb(options_.spill_folder) : StartDuckDb(options_));
    return {};
  }

  /// Runs a statement on its share of the threads. `repeat` runs it again, only for its error.
  Status Run(const std::function<Status()>& run, const std::function<Status()>& repeat) {
    SPILE_TRY(Connect());
    if (max_threads_ == 1) return run();
    const int share = std::clamp(ProcessBudget().threads / ++parallel_statements, 1, limit_);
    Status status = UseThreads(share).and_then(run);
    --parallel_statements;
    if (status || !status.error().message.starts_with("INTERRUPT Error")) return status;
    // A thread that fails interrupts the others, and a stream may report that in place of the
    // cause. With one thread there is no such race.
    SPILE_TRY(UseThreads(1));
    const Status cause = repeat();
    return cause ? status : cause;
  }

  Status UseThreads(int threads) {
    if (std::exchange(threads_, threads) == threads) return {};
    return connection_->Execute(Format("SET threads = {}", threads), {});
  }

  const DatabaseOptions options_;
  const int max_threads_;
  int limit_ = max_threads_;
  int threads_;
  std::unique_ptr<DriverConnection> connection_;
};

class OwnCatalog final : public DuckDb {
 public:
  explicit OwnCatalog(std::unique_ptr<DriverConnection> connection)
      : DuckDb({.threads = 1}, std::move(connection)) {}
  OwnCatalog(const OwnCatalog&) = delete;
  OwnCatalog& operator=(const OwnCatalog&) = delete;
  ~OwnCatalog() override { std::ignore = DuckDb::Execute("USE memory; DETACH " + name_, {}); }

  Status Attach() { return Execute(Format("ATTACH ':memory:' AS {0}; USE {0}", name_), {}); }

 private:
  const std::string name_ = TemporaryName();
};

}  // namespace

int64_t MemoryLimit(int64_t wanted) {
  // DuckDB counts only part of its memory. With under 512 MB, a wide table would fail.
  const int64_t limit = std::max(ProcessBudget().bytes / 3 * 2, 512 * kMegabyte);
  return wanted > 0 ? std::min(wanted, limit) : limit;
}

int ThreadLimit(int wanted) {
  const int limit = ProcessBudget().threads;
  return wanted > 0 ? std::min(wanted, limit) : limit;
}

Result<std::unique_ptr<Database>> Database::Open(const DatabaseOptions& options) {
  return std::make_unique<DuckDb>(options);
}

Result<std::unique_ptr<Database>> Database::OpenForPlanning() {
  // It is never destroyed, since DuckDB's own statics may go first.
  static const auto& keeper = *new auto(StartDuckDb({.threads = 1, .setup = Confinement({})}));
  if (!keeper) return std::unexpected(keeper.error());
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  SPILE_ASSIGN(auto connection, (*keeper)->Another());
  auto database = std::make_unique<OwnCatalog>(std::move(connection));
  SPILE_TRY(database->Attach());
  return database;
}

std::string Identifier(std::string_view name) { return Quote(name, '"'); }

std::string Identifiers(const Names& names) {
  Names quoted;
  for (const std::string& name : names) quoted.push_back(Identifier(name));
  return Join(quoted, ", ");
}

std::string TypeSql(const arrow::DataType& type) {
  switch (type.id()) {
    case arrow::Type::STRING:
      return "varchar";
    case arrow::Type::BINARY:
      return "blob";
    case arrow::Type::TIMESTAMP:
      return type.Equals(TimestampType()) ? "timestamptz" : "timestamp";
    case arrow::Type::LIST:
      return TypeSql(*type.field(0)->type()) + "[]";
    case arrow::Type::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(type);
      return Format("map({}, {})", TypeSql(*map.key_type()), TypeSql(*map.item_type()));
    }
    case arrow::Type::STRUCT: {
      Names members;
      for (const auto& field : type.fields()) {
        members.push_back(Identifier(field->name()) + " " + TypeSql(*field->type()));
      }
      return Format("struct({})", Join(members, ", "));
    }
    default:
      return TypeName(type);
  }
}

std::string SameValues(std::string_view left, std::string_view right, const Names& columns) {
  Names tests;
  for (const std::string& column : columns) {
    tests.push_back(
        Format("{0}.{2} IS NOT DISTINCT FROM {1}.{2}", left, right, Identifier(column)));
  }
  return tests.empty() ? "TRUE" : Join(tests, " AND ");
}

}  // namespace spile::sql
