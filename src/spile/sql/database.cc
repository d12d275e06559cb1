#include "spile/sql/database.h"

#include <arrow/type.h>

#include "spile/sql/adbc.h"

namespace spile::sql {
namespace {

class DuckDb final : public Database {
 public:
  explicit DuckDb(Driver driver) : driver_(std::move(driver)) {}

  Status Execute(std::string_view statement, const Context& context) override {
    return Query(statement, [](const Batch&) { return Status(); }, context);
  }

  Status Query(std::string_view text, const std::function<Status(const Batch&)>& sink,
               const Context& context) override {
    SPILE_TRY(Connect());
    const Status status = connection_->Query(text, sink, context);
    if (status || !status.error().message.starts_with("INTERRUPT Error")) return status;
    // A thread that fails interrupts the others, and a stream may report that in place of the
    // cause. With one thread there is no such race.
    SPILE_ASSIGN(const int64_t threads, Integer("SELECT current_setting('threads')", context));
    SPILE_TRY(Execute("SET threads = 1", context));
    const Status cause = connection_->Query(text, [](const Batch&) { return Status(); }, context);
    SPILE_TRY(Execute(Format("SET threads = {}", threads), {}));
    return cause ? status : cause;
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

 private:
  /// On first use, since starting DuckDB takes a while and a plain load asks it nothing.
  Status Connect() {
    if (connection_) return {};
    SPILE_ASSIGN(connection_, DriverConnection::Open(driver_));
    return Execute("SET GLOBAL TimeZone = 'UTC'", {});
  }

  Driver driver_;
  std::unique_ptr<DriverConnection> connection_;
};

}  // namespace

Result<std::unique_ptr<Database>> Database::Open(const DatabaseOptions& options) {
  return std::make_unique<DuckDb>(DuckDbDriver(options));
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
