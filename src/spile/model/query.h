#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "spile/model/diagnostics.h"
#include "spile/model/expression.h"
#include "spile/model/plan/plan.h"
#include "spile/model/session.h"

namespace spile::model {

/// Numbers a source's rows in `Query::NumberedFrom`.
inline constexpr char kRowNumber[] = "_spile_number";

struct FieldOf {
  size_t source = 0;
  std::string name;  ///< As the source spells it.

  bool operator==(const FieldOf&) const = default;
};

struct QuerySource {
  const JoinSpec* join = nullptr;  ///< Null for the primary source.
  std::string alias;
  std::string name;               ///< Among those that the session knows.
  Schema schema;                  ///< Null if it cannot be read.
  const CsvInput* csv = nullptr;  ///< Null for any other kind of source.
  Names fields;                   ///< Those that the query reads.
  std::string view;

  std::string condition;
  Names using_fields;
  std::string first;
  std::string among = "true";       ///< The rows that `first` chooses from.
  std::vector<FieldOf> matched_by;  ///< The fields of earlier sources in `condition`.
};

struct QueryColumn {
  const ColumnSpec* spec = nullptr;
  Expression expression;
  Conversion conversion;
  Type type;
  plan::Flow flow;  ///< Only in a table that is a query.
};

/// Reports why a source cannot be used. Returns its name among those that the session knows, or
/// else nothing.
Result<std::optional<std::string>> OpenSource(Session& session, const std::string& name,
                                              const Location& location, Diagnostics& diagnostics,
                                              const Context& context);

/// Reports why the functions in `sql` cannot be defined. Returns whether they can.
Result<bool> DefineFunctions(Session& session, std::string_view sql, const Location& location,
                             Diagnostics& diagnostics, const Context& context);

/// The SELECT behind one table of a model. It refers to its session and context.
class Query {
 public:
  /// Reports every error in the table's names, SQL and types, and leaves out invalid columns.
  /// Returns nothing if a source, a join, the filter or every column is invalid.
  static Result<std::optional<Query>> Compile(Session& session, const TableSpec& table,
                                              Diagnostics& diagnostics, const Context& context);

  /// The same, but call `ShowSources` before running any SQL that reads a source.
  static Result<std::optional<Query>> Bind(Session& session, const TableSpec& table,
                                           Diagnostics& diagnostics, const Context& context);

  /// Ensures that the views of its sources exist, and show all of their rows.
  Status ShowSources() const;

  Session& session() const { return *session_; }
  const Context& context() const { return *context_; }

  /// Of a table that is a query, it lists every column, and has that query as its only source.
  const TableSpec& table() const { return *table_; }

  const std::vector<QuerySource>& sources() const { return sources_; }
  const std::vector<QueryColumn>& columns() const { return columns_; }

  /// The filter in parentheses, or `true`.
  const std::string& filter() const { return filter_; }

  Variation variation() const { return variation_; }

  /// The fields that it reads, by source.
  const std::map<std::string, Names>& fields() const { return fields_; }

  /// Of a table that is a query. It may lack the last columns, which then read no source.
  const std::optional<plan::Plan>& plan() const { return plan_; }

  Schema schema() const;
  std::string Select() const;
  void Remove(const ColumnSpec* column);

  /// A parenthesised SELECT of the expression `value`, as `v`, for each row of the table.
  std::string Values(std::string_view value) const;

  /// FROM with the first `count` sources, each with `kRowNumber`. Joins from the one at `left_from`
  /// on keep rows that have no match.
  std::string NumberedFrom(size_t count, size_t left_from) const;

  /// The field that a path in one of the query's expressions names.
  std::optional<FieldOf> Find(const Names& path) const;
  std::string FieldSql(const FieldOf& field) const;

  Result<SqlType> TypeOf(std::string_view value) const;
  Result<std::vector<sql::Row>> Rows(std::string_view select) const;
  Result<int64_t> Integer(std::string_view select) const;

 private:
  friend class QueryCompiler;

  Query(Session& session, const TableSpec& table, const Context& context)
      : session_(&session), table_(&table), context_(&context) {}

  std::string From(size_t count, size_t left_from, bool numbered) const;
  std::string Clauses() const;

  /// Asks for the types of all columns and terms at once, which `TypeOf` would do one by one.
  void LearnTypes();

  /// Those among the first `count` sources that `path` could mean.
  std::vector<FieldOf> Candidates(const Names& path, size_t count) const;

  Session* session_;
  const TableSpec* table_;
  const Context* context_;
  std::vector<QuerySource> sources_;
  std::vector<QueryColumn> columns_;
  std::string filter_ = "true";
  Variation variation_ = Variation::kNever;
  std::map<std::string, Names> fields_;
  std::optional<plan::Plan> plan_;
  std::shared_ptr<const TableSpec> spelt_out_;  ///< Owns `table_`, for a query.
  std::map<std::string, SqlType, std::less<>> types_;
};

}  // namespace spile::model
