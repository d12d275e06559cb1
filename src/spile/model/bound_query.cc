#include "spile/model/bound_query.h"

#include <algorithm>

#include <arrow/type.h>

#include "spile/model/amounts.h"
#include "spile/model/dependencies.h"
#include "spile/model/reconciliation.h"
#include "spile/model/table_sql.h"
#include "spile/sql/confine.h"

namespace spile::model {
namespace {

/// Fails with `kUsage` unless `query` is one SELECT that reads nothing but tables.
Result<Variation> VetQuery(const std::string& query) {
  SPILE_ASSIGN(const sql::QueryInputs inputs, Result<sql::QueryInputs>(InputsOfQuery(query)));
  SPILE_TRY(sql::RequireOnlyTables(inputs));
  if (!inputs.parameters.empty()) {
    return Fail(ErrorKind::kUsage, "the model has no parameter {}",
                Abbreviate(inputs.parameters.front()));
  }
  Variation variation = inputs.samples ? Variation::kAlways : Variation::kNever;
  for (const std::string& function : inputs.functions) {
    SPILE_TRY(CheckSelfContained(function));
    variation = std::max(variation, VariationOf(function));
  }
  for (const std::string& word : inputs.bare_columns) {
    if (IsClockWord(word)) variation = std::max(variation, VariationOf(word));
  }
  return variation;
}

class QueryBinder {
 public:
  QueryBinder(Session& session, const TableSpec& table, Diagnostics& diagnostics,
              const Context& context)
      : session_(session), table_(table), diagnostics_(diagnostics), context_(context) {}

  /// Fails with `kUsage` for a fault in the SQL, and reports any other fault of the table.
  Result<std::optional<BoundQuery>> Bind() {
    const size_t errors_before = diagnostics_.errors();
    const std::string select = table_.IsReconciliation() ? DifferencesQuery(table_) : table_.sql;
    SPILE_ASSIGN(const Names sources, OpenSources());
    SPILE_TRY(DefineFunctions(session_, select, table_, diagnostics_, context_));
    if (diagnostics_.errors() > errors_before) return std::nullopt;

    SPILE_ASSIGN(sql::Database* const shapes, session_.Shapes(select, sources, context_));
    bound_.relation = Parenthesised(select);
    SPILE_ASSIGN(const auto described, shapes->Rows("DESCRIBE " + bound_.relation, context_));
    SPILE_ASSIGN(bound_.plan, plan::ReadPlan(select, FactsOf(session_, context_), *shapes));
    if (bound_.plan.root->columns.size() != described.size()) {
      return Fail(ErrorKind::kUsage, "this SQL is not supported: its plan cannot be followed");
    }
    for (const std::string& source : sources) bound_.plan.fields.try_emplace(source);
    for (size_t index = 0; index < described.size(); ++index) {
      AddColumn(*described[index][0], SqlType(*described[index][1]),
                bound_.plan.root->columns[index].flow);
    }
    if (table_.IsReconciliation()) SPILE_TRY(AddFindings());
    CheckDescribedColumnsExist();
    bound_.schema = arrow::schema(fields_);
    bound_.table = spelt_out_;
    return std::move(bound_);
  }

 private:
  Result<Names> OpenSources() {
    Names queries;
    ForEachQuery(table_, [&](const std::string& query) { queries.push_back(query); });
    for (const std::string& query : queries) {
      SPILE_ASSIGN(const Variation variation, VetQuery(query));
      bound_.variation = std::max(bound_.variation, variation);
    }
    Names sources;
    for (const std::string& name : TablesInQueries(table_)) {
      SPILE_ASSIGN(const auto known, OpenSource(session_, name, table_, diagnostics_, context_));
      if (known) AddMissing(sources, Names{*known});
    }
    return sources;
  }

  void AddColumn(const std::string& name, const SqlType& type, plan::Flow flow) {
    const ColumnSpec* const given = Named(table_.columns, name);
    ColumnSpec spec = given != nullptr ? *given : ColumnSpec{.place = table_.place};
    spec.name = name;
    spec.value = sql::Identifier(name);
    const auto is_csv = [&](const plan::Field& field) {
      return FactsOf(session_, context_).has_own_notation(field.source);
    };
    const auto declared = ParseType(spec.type);
    if (declared && SqlType(**declared).AsTarget() && type.family() == SqlType::Family::kText &&
        std::ranges::any_of(flow.origins, is_csv)) {
      flow.lossy_cast = Format("text from a CSV file is cast to {}", spec.type);
    }
    spelt_out_->columns.push_back(std::move(spec));
    fields_.push_back(arrow::field(name, type.Stored() ? type.Stored() : arrow::null()));
    bound_.types.push_back(type);
    bound_.flows.push_back(std::move(flow));
  }

  Status AddFindings() {
    SPILE_ASSIGN(bound_.relation,
                 WithFindings(session_, table_, bound_.relation, arrow::Schema(fields_), context_));
    AddColumn(kFoundAtColumn, SqlType("timestamptz"), {});
    AddColumn(kConfirmedColumn, SqlType("boolean"), {});
    spelt_out_->key.emplace_back(kFigureColumn);
    return {};
  }

  void CheckDescribedColumnsExist() {
    for (const ColumnSpec& column : table_.columns) {
      if (Named(spelt_out_->columns, column.name) != nullptr) continue;
      const auto near = Nearest(column.name, NamesIn(spelt_out_->columns));
      diagnostics_.Add(column, "field", "the query gives no such column",
                       near ? Format("did you mean {}?", *near) : "add it to the SELECT");
    }
  }

  static std::shared_ptr<TableSpec> WithoutColumns(TableSpec table) {
    table.columns.clear();
    return std::make_shared<TableSpec>(std::move(table));
  }

  Session& session_;
  const TableSpec& table_;
  Diagnostics& diagnostics_;
  const Context& context_;
  const std::shared_ptr<TableSpec> spelt_out_ = WithoutColumns(table_);
  arrow::FieldVector fields_;
  BoundQuery bound_;
};

}  // namespace

Result<std::optional<BoundQuery>> BindQuery(Session& session, const TableSpec& table,
                                            Diagnostics& diagnostics, const Context& context) {
  auto bound = QueryBinder(session, table, diagnostics, context).Bind();
  if (bound) return bound;
  SPILE_TRY(diagnostics.AddSqlError(table, bound.error()));
  return std::nullopt;
}

}  // namespace spile::model
