#include "spile/destination/database/metadata_table.h"

#include <algorithm>

namespace spile::database {

MetadataTable::MetadataTable(const Dialect& dialect, Address table)
    : dialect_(dialect),
      address_{std::move(table.schema), dialect.Name(kLedgerTable)},
      ledger_(dialect.TableSql(address_)),
      name_(dialect.Literal(Lower(table.table))) {}

Result<bool> MetadataTable::Exists(Session& session, const Context& context) const {
  SPILE_ASSIGN(const auto columns,
               AllRows(session, dialect_, dialect_.Describe(address_), context));
  return !columns.empty();
}

Result<MetadataTable::Entry> MetadataTable::Read(Session& session, const Context& context) const {
  SPILE_ASSIGN(const auto rows,
               AllRows(session, dialect_,
                       Format("SELECT version, token, state FROM {} WHERE name = {} "
                              "ORDER BY version DESC",
                              ledger_, name_),
                       context));
  if (rows.empty()) return Entry();
  const sql::Row& row = rows.front();
  Entry entry{true, row[0].and_then(ParseInteger).value_or(-1), row[1].value_or("")};
  if (row[2]) {
    SPILE_ASSIGN(entry.record, Record::FromJson(*row[2]));
  }
  return entry;
}

Status MetadataTable::Enrol(Session& session, const Context& context) const {
  const bool transaction = !dialect_.traits().ddl_commits;
  if (transaction) SPILE_TRY(session.Execute("BEGIN", context));
  SPILE_TRY(ExecuteAll(session, dialect_.LockCatalog(), context));
  // Even with IF NOT EXISTS, creating takes a privilege that a user of the schema may lack.
  SPILE_ASSIGN(const bool has_schema, SchemaExists(session, dialect_, address_.schema, context));
  SPILE_ASSIGN(const bool has_ledger, Exists(session, context));
  Names statements;
  if (!has_schema) {
    statements.push_back("CREATE SCHEMA IF NOT EXISTS " + dialect_.SchemaSql(address_.schema));
  }
  if (!has_ledger) {
    statements.push_back(
        Format("CREATE TABLE IF NOT EXISTS {} (name TEXT PRIMARY KEY, version BIGINT NOT NULL, "
               "token TEXT, state TEXT)",
               ledger_));
  }
  // Where keys are not enforced, MERGE's lock keeps the row single.
  statements.push_back(
      Format("MERGE INTO {} AS s USING (SELECT {} AS name) AS l ON s.name = l.name "
             "WHEN NOT MATCHED THEN INSERT (name, version) VALUES (l.name, -1)",
             ledger_, name_));
  if (transaction) statements.emplace_back("COMMIT");
  return ExecuteAll(session, statements, context);
}

Status MetadataTable::Claim(Session& session, int64_t version, const std::string& token,
                            const Context& context) const {
  SPILE_TRY(session.Execute(
      Format("UPDATE {} SET version = {}, token = {} WHERE name = {} AND version = {}", ledger_,
             version + 1, dialect_.Literal(token), name_, version),
      context));
  SPILE_ASSIGN(const Entry entry, Read(session, context));
  if (entry.token == token) return {};
  return Fail(ErrorKind::kConflict, "another writer committed first; nothing was changed");
}

Status MetadataTable::Save(Session& session, const Record& record, const Context& context) const {
  SPILE_ASSIGN(const std::string state, record.ToJson());
  return session.Execute(
      Format("UPDATE {} SET state = {} WHERE name = {}", ledger_, dialect_.Literal(state), name_),
      context);
}

Status MetadataTable::Await(Session& session, const Context& context) const {
  return session.Execute(Format("UPDATE {} SET token = token WHERE name = {}", ledger_, name_),
                         context);
}

std::string MetadataTable::IsAt(int64_t version) const {
  return Format("(SELECT max(r.version) FROM {} AS r WHERE r.name = {}) = {}", ledger_, name_,
                version);
}

Result<std::vector<Record>> MetadataTable::All(Session& session, const Dialect& dialect,
                                               const std::string& schema, const Context& context) {
  const std::string ledger = MetadataTable(dialect, {schema, ""}).ledger_;
  SPILE_ASSIGN(
      const auto rows,
      AllRows(session, dialect, Format("SELECT state FROM {} ORDER BY name", ledger), context));
  std::vector<Record> records;
  for (const sql::Row& row : rows) {
    // Opening a table says what is wrong with its record.
    if (auto record = Record::FromJson(row[0].value_or(""))) records.push_back(*std::move(record));
  }
  return records;
}

Result<bool> SchemaExists(Session& session, const Dialect& dialect, const std::string& schema,
                          const Context& context) {
  SPILE_ASSIGN(
      const auto rows,
      AllRows(session, dialect, "SELECT schema_name FROM information_schema.schemata", context));
  return std::ranges::any_of(
      rows, [&](const sql::Row& row) { return dialect.SameName(row[0].value_or(""), schema); });
}

}  // namespace spile::database
