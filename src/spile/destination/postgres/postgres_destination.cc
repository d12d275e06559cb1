#include "spile/destination/postgres/postgres_destination.h"

#include <map>

#include <arrow/type.h>

#include "spile/destination/database/database_destination.h"
#include "spile/destination/database/metadata_table.h"
#include "spile/destination/postgres/binary_copy.h"
#include "spile/destination/postgres/connection_pool.h"

namespace spile::postgres {
namespace {

/// Undoes the defaults of a server, role or PG* variable that would change what statements mean.
/// While spile waits for a table, all its readers queue behind, so the wait has an end. The server
/// also has to notice a client that vanished, or the locks would stay. A scan that begins where
/// the last one ended would give other rows for each LIMIT.
constexpr char kSessionSettings[] =
    "SET standard_conforming_strings = on; SET extra_float_digits = 3; SET row_security = off; "
    "SET default_transaction_isolation = 'read committed'; SET tcp_keepalives_idle = 60; "
    "SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 6; SET synchronize_seqscans = "
    "off; "
    "SELECT set_config('lock_timeout', '1min', false) WHERE current_setting('lock_timeout') = '0'";

class PostgresDialect final : public database::Dialect {
 public:
  PostgresDialect()
      : Dialect({.product = "PostgreSQL",
                 .names = Case::kLower,
                 .longest_name = 63,
                 .reserved_names = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"},
                 .holds_nul = false,
                 .copies = true,
                 .indexes = true}) {}

  std::string TypeOf(const arrow::DataType& type) const override {
    using enum arrow::Type::type;
    static const std::map<arrow::Type::type, std::string> names = {
        {STRING, "text"},
        {BINARY, "bytea"},
        {INT8, "smallint"},
        {FLOAT, "real"},
        {DOUBLE, "double precision"},
        {TIMESTAMP, "timestamp with time zone"},
        {LIST, "jsonb"},
        {STRUCT, "jsonb"}};
    if (names.contains(type.id())) return names.at(type.id());
    return ReplaceAll(TypeName(type), "decimal", "numeric");
  }

  std::string Describe(const database::Address& address) const override {
    return Format(
        "SELECT obj_description(c.oid, 'pg_class'), a.attname, format_type(a.atttypid, "
        "a.atttypmod), col_description(c.oid, a.attnum) "
        "FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace LEFT JOIN "
        "pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped WHERE "
        "n.nspname = {} AND c.relname = {} ORDER BY a.attnum",
        Literal(address.schema), Literal(address.table));
  }

  std::string Fetched(const std::string& value, const arrow::DataType& type) const override {
    return IsReadAsStored(type) ? value : value + "::text";
  }

  std::string Bytewise(const std::string& text) const override { return text + " COLLATE \"C\""; }

  /// IS NOT DISTINCT FROM cannot use an index.
  std::string Same(const std::string& left, const std::string& right) const override {
    return Format("({0} = {1} OR {0} IS NULL AND {1} IS NULL)", left, right);
  }

  Names LockCatalog() const override { return {"SELECT pg_advisory_xact_lock(hashtext('spile'))"}; }

  /// TRUNCATE does not show in these statistics.
  std::optional<std::string> NetInserts(const std::string& table) const override {
    return Format(
        "SELECT pg_stat_get_tuples_inserted({0}::regclass) - "
        "pg_stat_get_tuples_deleted({0}::regclass) WHERE current_setting('track_counts')::boolean "
        "AND EXISTS (SELECT FROM {1})",
        Literal(table), table);
  }

  /// A query that had to wait for a TRUNCATE would see the new rows with the old record.
  Names Pin(const std::string& table) const override {
    return {"BEGIN", Format("LOCK TABLE {} IN ACCESS SHARE MODE", table)};
  }
};

class PostgresSession final : public database::Session {
 public:
  PostgresSession(Connection connection, std::shared_ptr<ConnectionPool> pool)
      : connection_(std::move(connection)), pool_(std::move(pool)) {}
  ~PostgresSession() override { pool_->Return(std::move(connection_)); }

  Status Execute(const std::string& statement, const Context& context) override {
    SPILE_TRY(connection_.Run(statement, context));
    return {};
  }

  Result<std::vector<sql::Row>> Rows(const std::string& query, const Context& context) override {
    return connection_.Run(query, context);
  }

  Status Load(const database::LoadTarget& target, const BatchSource& source,
              const Context& context) override {
    // Without FREEZE, a transaction that began earlier would find the truncated table empty.
    const std::string statement =
        Format("COPY {} ({}) FROM STDIN (FORMAT binary, FREEZE {})", target.table,
               sql::Identifiers(target.schema->field_names()), target.fresh);
    const auto produce = [&](const Connection::BytesSink& sink) -> Status {
      CopyEncoder encoder(target.schema, sink);
      SPILE_TRY(source([&](const Batch& batch) { return encoder.Write(batch); }));
      return encoder.Finish();
    };
    return connection_.CopyIn(statement, produce, context);
  }

  Status Fetch(const std::string& query, const Schema& schema, const BatchSink& sink,
               const Context& context) override {
    CopyDecoder decoder(schema, sink);
    SPILE_TRY(connection_.CopyOut(
        Format("COPY ({}) TO STDOUT (FORMAT binary)", query),
        [&](std::string_view row) { return decoder.Read(row); }, context));
    return decoder.Flush();
  }

 private:
  Connection connection_;
  std::shared_ptr<ConnectionPool> pool_;
};

class PostgresEngine final : public database::Engine {
 public:
  explicit PostgresEngine(Settings settings) : settings_(std::move(settings)) {}

  std::string Identity() const override {
    return Format("postgres://{}:{}/{}", settings_.host, settings_.port, settings_.database);
  }

  std::string DatabaseName() const override { return settings_.database; }
  const database::Dialect& dialect() const override { return dialect_; }

  Result<std::unique_ptr<database::Session>> Connect(database::Access /*access*/,
                                                     const Context& context) override {
    if (auto idle = pool_->Take(context)) {
      return std::make_unique<PostgresSession>(*std::move(idle), pool_);
    }
    SPILE_ASSIGN(Connection connection, Connection::Open(settings_, context));
    SPILE_TRY(connection.Run(kSessionSettings, context));
    return std::make_unique<PostgresSession>(std::move(connection), pool_);
  }

  /// Dead rows stay in a table's files until it is rewritten, and samples in its statistics.
  Result<Names> Purge(const database::Address& table, const Context& context) override {
    SPILE_ASSIGN(const auto session, Connect(database::Access::kWrite, context));
    for (const std::string& name : Names{table.table, database::kMetadataTable}) {
      SPILE_TRY(session->Execute(
          "VACUUM (FULL, ANALYZE) " + dialect_.TableSql({table.schema, name}), context));
    }
    return Names{"PostgreSQL's write-ahead log, catalog pages, replicas and backups",
                 "rows that a transaction which was open could still see"};
  }

 private:
  Settings settings_;
  PostgresDialect dialect_;
  std::shared_ptr<ConnectionPool> pool_ = std::make_shared<ConnectionPool>();
};

}  // namespace

Result<std::shared_ptr<Destination>> MakeDestination(const Settings& settings) {
  return database::MakeDestination(std::make_shared<PostgresEngine>(settings), settings.placement);
}

}  // namespace spile::postgres
