#include "spile/model/table_sql.h"

#include <mutex>

#include "spile/core/sql_token.h"

namespace spile::model {
namespace {

/// `sql`, with each token as `spell` gives it.
std::string Respelt(std::string_view sql, const auto& spell) {
  std::string result;
  while (!sql.empty()) result += spell(std::string(TakeSqlToken(sql).text));
  return result;
}

}  // namespace

const Result<sql::QueryInputs>& InputsOfQuery(const std::string& query) {
  static std::mutex mutex;
  static std::map<std::string, Result<sql::QueryInputs>> known;
  const std::scoped_lock lock(mutex);
  if (!known.contains(query)) known.emplace(query, sql::ParseQueryInputs(query));
  return known.at(query);
}

std::string NameOf(const sql::TableReference& table) {
  return table.schema.empty() ? table.name : table.schema + "." + table.name;
}

Names TablesInQueries(const TableSpec& table) {
  Names names;
  ForEachQuery(table, [&](const std::string& query) {
    const auto& inputs = InputsOfQuery(query);
    if (!inputs) return;
    for (const sql::TableReference& read : inputs->tables) AddMissing(names, Names{NameOf(read)});
  });
  return names;
}

std::string Parenthesised(std::string_view query) {
  const auto spell = [](const std::string& token) { return token == ";" ? "" : token; };
  return Format("(\n{}\n)", Trim(Respelt(query, spell)));
}

Definition WithParameters(Definition model) {
  const auto spell = [&](const std::string& token) {
    const auto found = model.parameters.find(token.starts_with('$') ? token.substr(1) : "");
    return found == model.parameters.end() ? token : Quote(found->second);
  };
  for (TableSpec& table : model.tables) {
    ForEachSql(table, [&](std::string& sql) { sql = Respelt(sql, spell); });
  }
  return model;
}

}  // namespace spile::model
