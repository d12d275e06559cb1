#include "spile/model/query.h"

#include <algorithm>

#include <arrow/type.h>

namespace spile::model {

Result<std::optional<Query>> Query::Compile(Session& session, const TableSpec& table,
                                            Diagnostics& diagnostics, const Context& context) {
  SPILE_ASSIGN(auto query, Bind(session, table, diagnostics, context));
  const Status shown = query ? query->ShowSources() : Status();
  if (shown) return query;
  SPILE_TRY(diagnostics.AddSqlError(table, shown.error()));
  return std::nullopt;
}

Status Query::ShowSources() const {
  std::optional<int64_t> total = 0;
  for (const auto& [source, fields] : fields_) {
    SPILE_TRY(session_->View(source, fields, *context_));
    SPILE_ASSIGN(const Input* const input, session_->Source(source, *context_));
    total = total && input->rows() ? std::optional(*total + *input->rows()) : std::nullopt;
  }
  session_->Expect(total);
  return {};
}

Schema Query::schema() const {
  arrow::FieldVector fields;
  for (const QueryColumn& column : columns_) {
    fields.push_back(arrow::field(column.spec->name, column.type));
  }
  return arrow::schema(std::move(fields));
}

std::string Query::From(size_t count, size_t left_from, bool numbered) const {
  std::string from;
  for (size_t index = 0; index < count; ++index) {
    const QuerySource& source = sources_[index];
    std::string relation = source.view;
    if (!source.first.empty()) {
      // The other fields that are read break a tie, so that the choice is never left to chance.
      Names order = source.fields;
      std::ranges::sort(order);
      order.insert(order.begin(), source.first);
      relation = Format(
          "(FROM {} AS {} WHERE {} QUALIFY row_number() OVER (PARTITION BY {} ORDER BY {}) = 1)",
          relation, sql::Identifier(source.alias), source.among,
          sql::Identifiers(source.using_fields), sql::Identifiers(order));
    }
    if (numbered) {
      relation = Format("(SELECT *, row_number() OVER () AS {} FROM {})", kRowNumber, relation);
    }
    relation += " AS " + sql::Identifier(source.alias);
    from += index == 0 ? "FROM " + relation
                       : Format("\n{}JOIN {}\n  ON {}",
                                source.join->inner && index < left_from ? "" : "LEFT ", relation,
                                source.condition);
  }
  return from;
}

std::string Query::NumberedFrom(size_t count, size_t left_from) const {
  return From(count, left_from, /*numbered=*/true);
}

std::string Query::Clauses() const {
  return From(sources_.size(), sources_.size(), /*numbered=*/false) +
         (table_->where.empty() ? "" : "\nWHERE " + filter_) +
         (table_->aggregate ? "\nGROUP BY ALL" : "");
}

std::string Query::Select() const {
  const auto as_given = [](const QueryColumn& column) { return column.conversion.IsNone(); };
  if (plan_ && columns_.size() == table_->columns.size() &&
      std::ranges::all_of(columns_, as_given)) {
    return "FROM " + sources_.front().view;
  }
  Names items;
  for (const QueryColumn& column : columns_) {
    items.push_back(Format("{} AS {}", column.conversion.Apply(column.expression.sql),
                           sql::Identifier(column.spec->name)));
  }
  return Format("SELECT\n  {}\n{}", Join(items, ",\n  "), Clauses());
}

void Query::Remove(const ColumnSpec* column) {
  std::erase_if(columns_, [&](const QueryColumn& own) { return own.spec == column; });
}

std::string Query::Values(std::string_view value) const {
  Names items = {Format("{} AS v", value)};
  if (table_->aggregate) {  // The other columns say what a row is.
    for (const QueryColumn& column : columns_) {
      items.push_back(Format("{} AS _spile_{}",
                             column.conversion.Apply(column.expression.sql, /*lenient=*/true),
                             items.size()));
    }
  }
  return Format("(SELECT {} {})", Join(items, ", "), Clauses());
}

std::vector<FieldOf> Query::Candidates(const Names& path, size_t count) const {
  std::vector<FieldOf> found;
  for (size_t index = 0; index < count; ++index) {
    const QuerySource& source = sources_[index];
    const bool qualified = path.size() > 1 && EqualsIgnoringCase(path[0], source.alias);
    const auto field = source.schema ? FindField(*source.schema, path[qualified ? 1 : 0]) : nullptr;
    if (qualified)
      return field ? std::vector{FieldOf{index, field->name()}} : std::vector<FieldOf>();
    if (field) found.push_back({index, field->name()});
  }
  return found;
}

std::optional<FieldOf> Query::Find(const Names& path) const {
  const auto found = Candidates(path, sources_.size());
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

std::string Query::FieldSql(const FieldOf& field) const {
  return sql::Identifier(sources_[field.source].alias) + "." + sql::Identifier(field.name);
}

void Query::LearnTypes() {
  Names values;
  for (const QueryColumn& column : columns_) {
    values.push_back(column.expression.sql);
    for (const Term& term : column.expression.terms) values.push_back(term.sql);
  }
  const auto rows = Rows(Format("DESCRIBE SELECT {} {}", Join(values, ", "), Clauses()));
  for (size_t index = 0; rows && rows->size() == values.size() && index < values.size(); ++index) {
    types_[values[index]] = SqlType((*rows)[index].at(1).value_or(""));
  }
}

Result<SqlType> Query::TypeOf(std::string_view value) const {
  if (const auto known = types_.find(value); known != types_.end()) return known->second;
  SPILE_ASSIGN(const auto rows, Rows(Format("DESCRIBE SELECT {} AS v {}", value,
                                            From(sources_.size(), 0, /*numbered=*/false))));
  return SqlType(rows.at(0).at(1).value_or(""));
}

Result<std::vector<sql::Row>> Query::Rows(std::string_view select) const {
  return session_->database().Rows(select, *context_);
}

Result<int64_t> Query::Integer(std::string_view select) const {
  return session_->database().Integer(select, *context_);
}

}  // namespace spile::model
