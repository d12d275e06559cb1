#include <algorithm>

#include <arrow/type.h>

#include "spile/commit/history_table.h"
#include "spile/model/bound_query.h"
#include "spile/model/dependencies.h"
#include "spile/model/query.h"

namespace spile::model {
namespace {

void AddUnreadable(const Location& location, const std::string& name, const Error& error,
                   Diagnostics& diagnostics) {
  constexpr size_t kMax = 400;
  const bool awaited = error.kind == ErrorKind::kNotFound && name.contains('.');
  diagnostics.Add(location, "source",
                  Format("{} cannot be read: {}", name, Abbreviate(error.message, kMax)),
                  awaited ? Format("run `spile run {}`", name) : "fix that first");
}

}  // namespace

Result<std::optional<std::string>> OpenSource(Session& session, const std::string& name,
                                              const Location& location, Diagnostics& diagnostics,
                                              const Context& context) {
  const auto known = ResolveSource(name, session.known());
  if (!known) {
    diagnostics.Add(location, "source", known.error().message,
                    "name a job's table as JOB.TABLE, or add the files under `inputs`");
    return std::nullopt;
  }
  const auto schema = session.Columns(*known, context);
  SPILE_TRY(context.Check());
  if (schema) return *known;
  AddUnreadable(location, *known, schema.error(), diagnostics);
  return std::nullopt;
}

Result<bool> DefineFunctions(Session& session, std::string_view sql, const Location& location,
                             Diagnostics& diagnostics, const Context& context) {
  const Status defined = session.DefineFunctions(sql, context);
  SPILE_TRY(context.Check());
  if (defined) return true;
  const std::string& message = defined.error().message;
  diagnostics.Add(location, "source", message,
                  Format("copy it with `{}: {{}}` among a job's tables; if there are several, name "
                         "that job's TCURX as the model's `currencies`",
                         message.substr(0, message.find(' '))));
  return false;
}

/// Fills in a `Query`, going on after each fault so that all are found at once.
class QueryCompiler {
 public:
  QueryCompiler(Query& query, Diagnostics& diagnostics)
      : query_(query), table_(query.table()), sources_(query.sources_), diagnostics_(diagnostics) {}

  /// Whether the query can run.
  Result<bool> Compile() {
    const size_t errors_before = diagnostics_.errors();
    SPILE_TRY(AddSource(table_, table_.from, PrimaryAlias(table_), nullptr));
    for (const JoinSpec& join : table_.joins) {
      SPILE_TRY(AddSource(join, join.table, join.alias, &join));
      SPILE_TRY(AddCondition(join));
    }
    if (!table_.where.empty()) {
      SPILE_ASSIGN(const auto filter, Parse(table_, table_.where));
      if (filter) query_.filter_ = Format("({})", filter->sql);
    }
    const bool valid = diagnostics_.errors() == errors_before;
    for (const ColumnSpec& column : table_.columns) SPILE_TRY(AddColumn(column));
    CheckKeyNames();
    if (!valid) return false;
    SPILE_ASSIGN(const bool bound, BindClauses());
    if (!bound) return false;
    query_.LearnTypes();
    for (QueryColumn& column : std::exchange(query_.columns_, {})) {
      SPILE_ASSIGN(const bool typed, SetType(column));
      if (typed) query_.columns_.push_back(std::move(column));
    }
    if (query_.columns_.empty()) return false;
    const auto whole = query_.Rows("DESCRIBE " + query_.Select());
    if (whole) return true;
    if (table_.aggregate || !whole.error().message.contains("GROUP BY")) {
      SPILE_TRY(diagnostics_.AddSqlError(table_, whole.error()));
    } else {
      diagnostics_.Add(table_, "definition", "some columns are aggregates and others are not",
                       "set `aggregate: true`");
    }
    return false;
  }

  /// Whether a table that is a query can run. `query_` has the table of `given`.
  Result<bool> Adopt(BoundQuery given) {
    sources_.push_back(
        {.alias = "query", .schema = given.schema, .view = std::move(given.relation)});
    query_.variation_ = given.variation;
    query_.fields_ = given.plan.fields;
    for (size_t index = 0; index < table_.columns.size(); ++index) {
      const ColumnSpec& spec = table_.columns[index];
      const Type declared = CheckColumnSpec(spec);
      const Term field{Term::Kind::kField, spec.value, {}, "", false, {spec.name}};
      QueryColumn column{&spec, {spec.value, {field.path}, {field}, true}, {}, declared};
      column.flow = std::move(given.flows[index]);
      query_.types_[spec.value] = given.types[index];
      SPILE_ASSIGN(const bool typed, SetType(column));
      if (typed) query_.columns_.push_back(std::move(column));
    }
    query_.plan_ = std::move(given.plan);
    CheckKeyNames();
    return !query_.columns_.empty();
  }

 private:
  Status AddSource(const Location& location, const std::string& name, const std::string& alias,
                   const JoinSpec* join) {
    if (SourceCalled(alias) != nullptr) {
      diagnostics_.Add(location, "definition",
                       Format("two sources are called {}", Abbreviate(alias)),
                       "give the join another name");
    }
    QuerySource& source = sources_.emplace_back(join, alias);
    SPILE_ASSIGN(const auto known, OpenSource(session_, name, location, diagnostics_, context_));
    if (!known) return {};
    source.name = *known;
    if (join != nullptr ? join->all_versions : table_.all_versions) {
      const auto all = session_.AllVersionsOf(source.name, context_);
      if (!all) {
        diagnostics_.Add(location, "source", all.error().message,
                         "give it `write: history` and run it, or remove `versions: all`");
        return {};
      }
      source.name = *all;
    }
    SPILE_ASSIGN(source.schema, session_.Columns(source.name, context_));
    SPILE_ASSIGN(const Input* input, session_.Source(source.name, context_));
    source.csv = input->csv();
    return {};
  }

  const QuerySource* SourceCalled(const std::string& alias) const {
    const auto found = std::ranges::find_if(sources_, [&](const QuerySource& source) {
      return EqualsIgnoringCase(source.alias, alias);
    });
    return found == sources_.end() ? nullptr : &*found;
  }

  void ReportUnknown(const Location& location, const Names& path) {
    const QuerySource* owner = path.size() > 1 ? SourceCalled(path[0]) : nullptr;
    Names aliases;
    Names fields;
    std::string header;
    for (const QuerySource& source : sources_) {
      aliases.push_back(source.alias);
      if (owner != nullptr && owner != &source) continue;
      if (source.schema) {
        AddMissing(fields, source.schema->field_names());
        if (header.empty() && source.csv != nullptr) header = source.csv->header_place();
      } else if (owner != nullptr || path.size() == 1) {
        return;  // It may well have the field, and is reported already.
      }
    }
    if (owner == nullptr && path.size() > 1) {
      diagnostics_.Add(location, "field",
                       Format("no source up to here is called {}", Abbreviate(path[0])),
                       Format("write one of {}, or add it under `joins`", Join(aliases, ", ")));
      return;
    }
    const std::string& name = path[owner != nullptr ? 1 : 0];
    std::string fix = "the fields are " + Abbreviate(Join(fields, ", "));
    if (!header.empty()) {
      fix += Format(", from {}; if that is a title, give the input its `header_line`", header);
    }
    if (owner == nullptr) fix += Format(R"(; as text, it is written "'{}'")", Abbreviate(name));
    if (const auto near = Nearest(name, fields)) fix = Format("did you mean {}?", *near);
    if (Contains(kValidityColumns, Lower(name))) fix = "read a history with `versions: all`";
    if (fields.size() == 1 && fields[0].find_first_of(",;|\t") != std::string::npos) {
      fix = Format(
          "it was read as the one column '{}'; set the input's `delimiter`, and any row "
          "that does not fit will be named",
          Abbreviate(fields[0]));
    }
    if (const auto others = query_.Candidates({name}, sources_.size()); !others.empty()) {
      fix = Format("did you mean {}.{}?", sources_[others[0].source].alias, others[0].name);
    }
    diagnostics_.Add(
        location, "field",
        Format("{} has no field {}", owner != nullptr ? owner->alias : Join(aliases, " or "),
               Abbreviate(name)),
        fix);
  }

  std::optional<FieldOf> Use(const Location& location, const Names& path) {
    const auto found = query_.Candidates(path, sources_.size());
    if (found.empty()) {
      ReportUnknown(location, path);
      return std::nullopt;
    }
    if (found.size() > 1) {
      diagnostics_.Add(location, "field", Format("several sources have a field {}", found[0].name),
                       Format("write {}.{}, or name another of them",
                              sources_[found[0].source].alias, found[0].name));
      return std::nullopt;
    }
    AddMissing(sources_[found[0].source].fields, Names{found[0].name});
    return found[0];
  }

  /// Nothing if it is at fault. It may use the sources that have been added so far.
  Result<std::optional<Expression>> Parse(const Location& location, const std::string& text,
                                          const Type& declared = nullptr) {
    auto expression = ParseExpression(text, session_.database());
    if (!expression) {
      SPILE_TRY(diagnostics_.AddSqlError(location, expression.error()));
      return std::nullopt;
    }
    bool valid = true;
    std::vector<Names> seen;
    for (const Names& path : expression->fields) {
      if (!std::ranges::contains(seen, path)) valid = Use(location, path) && valid;
      seen.push_back(path);
    }
    SPILE_ASSIGN(const bool defined,
                 DefineFunctions(session_, text, location, diagnostics_, context_));
    query_.variation_ = std::max(query_.variation_, expression->variation);
    if (!valid || !defined) return std::nullopt;
    return ApplyNotations(location, *std::move(expression), declared);
  }

  /// Makes casts read numbers and dates in the notation of their CSV files.
  Result<std::optional<Expression>> ApplyNotations(const Location& location, Expression expression,
                                                   const Type& declared) {
    if (std::ranges::none_of(sources_, &QuerySource::csv)) return expression;
    auto read = WithNotations(
        std::move(expression), declared ? SqlType(*declared).AsTarget() : std::nullopt,
        std::bind_front(&QueryCompiler::CommonNotation, this), session_.database());
    if (read) return *std::move(read);
    if (read.error().kind == ErrorKind::kData) {
      diagnostics_.Add(location, "cast", read.error().message,
                       "give the input `decimal_separator: ','` for numbers like 1.234,5, or "
                       "`decimal_separator: '.'` for 1,234.5");
    } else {
      SPILE_TRY(diagnostics_.AddSqlError(location, read.error()));
    }
    return std::nullopt;
  }

  Result<std::string> CommonNotation(const std::vector<Names>& paths, CastTo target) const {
    Names functions;
    for (const Names& path : paths) {
      const auto field = query_.Find(path);
      if (!field) continue;
      const QuerySource& source = sources_[field->source];
      if (FindField(*source.schema, field->name)->type()->id() != arrow::Type::STRING) continue;
      SPILE_ASSIGN(const std::string function,
                   source.csv == nullptr
                       ? ""
                       : source.csv->Notation(field->name, target, session_.database(), context_));
      AddMissing(functions, {&function, 1});
    }
    if (functions.size() <= 1) return Join(functions, "");
    return Fail(ErrorKind::kUsage,
                "one cast reads sources that write numbers or dates differently; cast each field");
  }

  std::optional<std::string> MatchField(const JoinSpec& join, const std::string& name) {
    QuerySource& source = sources_.back();
    const auto right = Use(join, {source.alias, name});
    const auto earlier = query_.Candidates({name}, sources_.size() - 1);
    if (!right) return std::nullopt;
    const auto left = Use(join, {sources_[earlier.empty() ? 0 : earlier[0].source].alias, name});
    if (!left) return std::nullopt;
    const SqlType left_type(*FindField(*sources_[left->source].schema, name)->type());
    const SqlType right_type(*FindField(*source.schema, name)->type());
    if ((left_type.family() == SqlType::Family::kText) !=
        (right_type.family() == SqlType::Family::kText)) {
      diagnostics_.Add(join, "join",
                       Format("{} is {} in {} but {} in {}", name, left_type.name(),
                              sources_[left->source].alias, right_type.name(), source.alias),
                       "compare them under `on`, making text of one with lpad() or strftime()");
    }
    source.using_fields.push_back(right->name);
    source.matched_by.push_back(*left);
    return Format("{} = {}", query_.FieldSql(*right), query_.FieldSql(*left));
  }

  Status AddCondition(const JoinSpec& join) {
    QuerySource& source = sources_.back();
    if (join.using_fields.empty() && (join.on.empty() || !join.first.empty())) {
      diagnostics_.Add(join, "join",
                       join.on.empty() ? "the join has no condition" : "`first` needs `using`",
                       "list the fields that must be equal under `using`");
    }
    Names tests;
    for (const std::string& name : join.using_fields) {
      tests.push_back(MatchField(join, name).value_or(""));
    }
    if (!join.first.empty()) {
      source.first = Use(join, {source.alias, join.first}).value_or(FieldOf()).name;
    }
    if (!join.on.empty()) {
      SPILE_ASSIGN(const auto on, Parse(join, join.on));
      if (!on) return {};
      tests.push_back(Format("({})", on->sql));
      source.among = tests.back();
      for (const Names& path : on->fields) {
        const FieldOf field = query_.Find(path).value_or(FieldOf());
        if (field.source + 1 == sources_.size()) continue;
        if (!std::ranges::contains(source.matched_by, field)) source.matched_by.push_back(field);
        if (join.first.empty()) continue;
        diagnostics_.Add(join, "join", "with `first`, `on` may read only the joined table",
                         "move the other comparisons to `using`");
        break;
      }
    }
    source.condition = Join(tests, " AND ");
    return {};
  }

  /// Reports a faulty name or `type`. Returns the type that is declared, if any.
  Type CheckColumnSpec(const ColumnSpec& spec) {
    Status named = CheckColumnNames(arrow::Schema({arrow::field(spec.name, arrow::utf8())}));
    if (Named(table_.columns, spec.name) != &spec) {
      named = Fail(ErrorKind::kUsage, "another column has this name, in some letter case");
    }
    if (table_.writes_history && Contains(kValidityColumns, Lower(spec.name))) {
      named = Fail(ErrorKind::kUsage, "`write: history` adds a column of this name");
    }
    if (!named) diagnostics_.Add(spec, "definition", named.error().message, "rename the column");
    const auto type = spec.type.empty() ? Type() : ParseType(spec.type);
    if (!type) diagnostics_.Add(spec, "definition", type.error().message, "correct `type`");
    return type.value_or(nullptr);
  }

  Status AddColumn(const ColumnSpec& spec) {
    const size_t errors_before = diagnostics_.errors();
    const Type type = CheckColumnSpec(spec);
    SPILE_ASSIGN(auto expression, Parse(spec, spec.value, type));
    if (expression && diagnostics_.errors() == errors_before) {
      query_.columns_.push_back(
          {.spec = &spec, .expression = *std::move(expression), .type = type});
    }
    return {};
  }

  void CheckKeyNames() {
    if (table_.columns.empty()) {
      diagnostics_.Add(table_, "definition", "the table has no columns",
                       "add some under `columns`");
    }
    if (table_.writes_history && table_.key.empty()) {
      diagnostics_.Add(table_, "key", "`write: history` needs a key, to tell a row's versions",
                       "name the columns that tell its rows apart under `key`");
    }
    for (const std::string& name : table_.key) {
      if (Named(table_.columns, name) != nullptr) continue;
      const auto near = Nearest(name, NamesIn(table_.columns));
      diagnostics_.Add(table_, "key",
                       Format("the key's {} is not among the columns", Abbreviate(name)),
                       near ? Format("did you mean {}?", *near) : "add it under `columns`");
    }
  }

  Location LocationOf(const QuerySource& source) const {
    return source.join != nullptr ? Location(*source.join) : Location(table_);
  }

  /// Creates the sources' views, and lets DuckDB check the joins and the filter.
  Result<bool> BindClauses() {
    for (QuerySource& source : sources_) {
      const auto view = session_.View(source.name, source.fields, context_);
      SPILE_TRY(context_.Check());
      if (!view) {
        AddUnreadable(LocationOf(source), source.name, view.error(), diagnostics_);
        return false;
      }
      source.view = *view;
      AddMissing(query_.fields_[source.name], source.fields);
    }
    const std::string all = query_.NumberedFrom(sources_.size(), 0) + " WHERE " + query_.filter_;
    if (query_.Rows("DESCRIBE SELECT 1 " + all)) return true;
    for (size_t count = 1; count <= sources_.size(); ++count) {
      SPILE_ASSIGN(const bool bound,
                   Binds(LocationOf(sources_[count - 1]), query_.NumberedFrom(count, 0)));
      if (!bound) return false;
    }
    return Binds(table_, all);
  }

  Result<bool> Binds(const Location& location, const std::string& clauses) {
    const auto bound = query_.Rows("DESCRIBE SELECT 1 " + clauses);
    if (!bound) SPILE_TRY(diagnostics_.AddSqlError(location, bound.error()));
    return bound.has_value();
  }

  Result<bool> SetType(QueryColumn& column) {
    const ColumnSpec& spec = *column.spec;
    const auto found = query_.TypeOf(column.expression.sql);
    if (!found)
      return diagnostics_.AddSqlError(spec, found.error()).transform([] { return false; });
    if (!column.type) column.type = found->Stored();
    if (!column.type) {
      diagnostics_.Add(spec, "cast", Format("a column cannot hold {}", Abbreviate(found->name())),
                       "take one part of it, or set `type: string`");
      return false;
    }
    column.conversion = {*found, SqlType(*column.type)};
    if (column.conversion.IsPossible() || column.expression.fields.empty()) return true;
    const std::string value = Abbreviate(spec.value);
    diagnostics_.Add(
        spec, "cast",
        Format("{} is of type {}, which cannot become {}", value, TypeName(*found->Stored()),
               TypeName(*column.type)),
        found->IsTime()
            ? Format("write `type: {}`; for a number such as 20240131, strftime({}, '%Y%m%d')",
                     TypeName(*found->Stored()), value)
            : Format("write strptime({}::VARCHAR, '%Y%m%d')", value));
    return false;
  }

  Query& query_;
  Session& session_ = query_.session();
  const Context& context_ = query_.context();
  const TableSpec& table_;
  std::vector<QuerySource>& sources_;
  Diagnostics& diagnostics_;
};

Result<std::optional<Query>> Query::Bind(Session& session, const TableSpec& table,
                                         Diagnostics& diagnostics, const Context& context) {
  std::optional<BoundQuery> given;
  if (table.IsQuery()) {
    SPILE_ASSIGN(given, BindQuery(session, table, diagnostics, context));
    if (!given) return std::nullopt;
  }
  Query query(session, given ? *given->table : table, context);
  if (given) query.spelt_out_ = given->table;
  QueryCompiler compiler(query, diagnostics);
  SPILE_ASSIGN(const bool runs, given ? compiler.Adopt(*std::move(given)) : compiler.Compile());
  return runs ? std::optional(std::move(query)) : std::nullopt;
}

}  // namespace spile::model
