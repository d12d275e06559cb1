#include "spile/reconcile/table_keys.h"

#include "spile/commit/rows.h"

namespace spile {

TableKeys::TableKeys(const StagedTable& table, const Context& context)
    : table_(table),
      context_(context),
      names_(table.projection.NamesOf(table.projection.key())),
      written_(table.database) {}

Result<std::unique_ptr<TableKeys>> TableKeys::MakeWritten(const StagedTable& table,
                                                          const Corrections& corrections,
                                                          const Context& context) {
  auto keys = std::make_unique<TableKeys>(table, context);
  const std::string columns = sql::Identifiers(keys->names_);
  std::vector<Part> parts = table.staged.parts;
  parts.append_range(corrections.parts());
  const Rows rows(table.table, table.projection.Narrowed().TableSchema(), table.database, context);
  SPILE_ASSIGN(const std::string staged, rows.Staged(parts));
  SPILE_TRY(keys->written_.Fill(
      Format("SELECT {0}, arg_max({1}, _spile_sequence) AS {1} FROM {2} GROUP BY {0}", columns,
             kDeleteColumn, staged),
      context));
  return keys;
}

Result<std::unique_ptr<TableKeys>> TableKeys::Make(const StagedTable& table,
                                                   const Corrections& corrections,
                                                   const Context& context) {
  SPILE_ASSIGN(auto keys, MakeWritten(table, corrections, context));
  SPILE_ASSIGN(keys->stored_,
               table.table.Relation({.columns = keys->names_}, table.database, context));
  keys->all_ =
      Format("(FROM {} UNION ALL SELECT {} FROM {})", keys->Without(keys->stored_, keys->written()),
             sql::Identifiers(keys->names_), Upserts(keys->written()));
  return keys;
}

Result<int64_t> TableKeys::Count() const {
  sql::Database& database = table_.database;
  SPILE_ASSIGN(const int64_t written,
               database.Integer("SELECT count(*) FROM " + written_.name(), context_));
  if (written == 0) return table_.table.rows();
  const Scan scan{.columns = names_, .key = names_, .keys = written_.name()};
  SPILE_ASSIGN(const std::string stored, table_.table.Relation(scan, database, context_));
  return database.Integer(
      Format("SELECT {} + (SELECT count(*) FROM {}) - count(*) FROM {} s SEMI JOIN {} l ON {}",
             table_.table.rows(), Upserts(written_.name()), stored, written_.name(),
             sql::SameValues("s", "l", names_)),
      context_);
}

Result<std::unique_ptr<sql::UnlikeRows>> TableKeys::Beside(const std::string& theirs) const {
  const std::string keys = Format("(SELECT {} FROM {})", sql::Identifiers(names_), theirs);
  return sql::UnlikeRows::Find({all_, keys, names_, names_}, table_.database, context_);
}

std::string TableKeys::Without(const std::string& left, const std::string& right) const {
  return Format("(SELECT {} FROM {} l ANTI JOIN {} r ON {})", sql::Identifiers(names_), left, right,
                sql::SameValues("l", "r", names_));
}

Result<std::vector<Key>> TableKeys::First(const std::string& keys, int64_t limit) const {
  return table_.database.Rows(Format("FROM {} ORDER BY ALL LIMIT {}", keys, limit), context_);
}

}  // namespace spile
