#include "spile/model/plan/plan.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "spile/model/plan/values.h"

namespace spile::model::plan {
namespace {

using StepRef = std::shared_ptr<const Step>;
using Columns = std::vector<Step::Column>;

/// The columns of one of a step's inputs, as the step's own.
Columns PassedOn(const Step& step, size_t input, bool copied) {
  Columns columns;
  for (const Step::Column& column : step.inputs.at(input)->columns) {
    columns.push_back(
        {column.flow, copied ? std::optional(Copy{input, columns.size()}) : std::nullopt});
  }
  return columns;
}

/// Leaves `copy` only to the columns that stand among the `expressions` by which rows are grouped.
void KeepCopiesAmong(const PlanNode& expressions, Columns& columns) {
  for (size_t index = 0; index < columns.size(); ++index) {
    const auto is_it = [&](const PlanNode& expression) {
      const auto copy = CopyOf(expression);
      return copy && copy->column == index && copy->casts.empty();
    };
    if (std::ranges::none_of(expressions, is_it)) columns[index].copy.reset();
  }
}

class PlanReader {
 public:
  PlanReader(const Facts& facts, Plan& plan) : facts_(facts), plan_(plan) {}

  Result<StepRef> Read(const PlanNode& node) {
    const std::string type = node.at("type").get<std::string>().substr(sizeof "LOGICAL");
    const PlanNode& children = ListAt(node, "children");
    if (type == "CTE_REF") return named_.at(node.at("cte_index"));
    auto step = std::make_shared<Step>();
    for (const PlanNode& child : children) {
      SPILE_ASSIGN(const StepRef input, Read(child));
      step->inputs.push_back(input);
      if (step->inputs.size() > 1) continue;
      if (type.ends_with("_CTE")) named_[node.at("table_index")] = input;
      if (type == "DELIM_JOIN") outer_ = Computed(node, "duplicate_eliminated_columns", *input);
    }
    if (type == "MATERIALIZED_CTE") return step->inputs.back();
    SPILE_ASSIGN(step->columns, ColumnsOf(type, node, *step));
    return step;
  }

 private:
  Result<Columns> ColumnsOf(const std::string& type, const PlanNode& node, Step& step) {
    if (type == "PROJECTION") step.kind = Step::Kind::kProjection;
    if (type == "FILTER") step.kind = Step::Kind::kFilter;
    if (type == "GET") return Scanned(node, step);
    if (type == "DUMMY_SCAN") return Columns(1);
    if (type == "EXPRESSION_GET") return Columns(node.at("expr_types").size());
    if (type == "CHUNK_GET") return Columns(node.at("chunk_types").size());
    if (type == "DELIM_GET") return Correlated(node.at("chunk_types").size());
    if (type == "PROJECTION") return Computed(node, "expressions", *step.inputs.at(0));
    if (type == "AGGREGATE_AND_GROUP_BY") return Grouped(node, step);
    if (type.ends_with("_JOIN") || type == "CROSS_PRODUCT") return Joined(type, node, step);
    if (Contains(Names{"UNION", "EXCEPT", "INTERSECT", "RECURSIVE_CTE"}, type)) {
      step.is_union = type != "RECURSIVE_CTE";
      Columns columns = PassedOn(step, 0, step.is_union);
      for (const StepRef& input : step.inputs) {
        for (size_t i = 0; i < columns.size(); ++i)
          Unite(columns[i].flow, input->columns.at(i).flow);
      }
      return columns;
    }
    if (type == "LIMIT" || type == "SAMPLE") return PassedOn(step, 0, /*copied=*/false);
    if (!Contains(Names{"FILTER", "ORDER_BY", "DISTINCT", "WINDOW", "UNNEST"}, type)) {
      return Fail(ErrorKind::kUsage, "a model's SQL cannot use {} in this way", type);
    }
    Columns columns = PassedOn(step, 0, /*copied=*/true);
    if (type == "DISTINCT") KeepCopiesAmong(ListAt(node, "distinct_targets"), columns);
    for (const PlanNode& expression : ListAt(node, "expressions")) {
      const Flow flow = FlowOf(expression, step.inputs[0]->columns, facts_);
      if (type == "WINDOW") KeepCopiesAmong(ListAt(expression, "partitions"), columns);
      if (type == "FILTER") plan_.tested_amounts.append_range(flow.amounts);
      if (type == "WINDOW" || type == "UNNEST") columns.push_back({flow});
    }
    return columns;
  }

  Columns Scanned(const PlanNode& node, Step& step) {
    const PlanNode& indexes = ListAt(node, "column_indexes");
    if (node.at("name") != "seq_scan") {  // A function such as `range`, perhaps of outer columns.
      Flow flow;
      for (const StepRef& input : step.inputs) {
        for (const Step::Column& column : input->columns) Unite(flow, column.flow);
      }
      const size_t count = std::max<size_t>(indexes.size(), 1);
      return Columns(count + ListAt(node, "projected_input").size(), {flow});
    }
    const std::string schema = node.at("function_data").at("schema");
    step.source = (schema == "main" ? "" : schema + ".") +
                  node["function_data"].at("table").get<std::string>();
    Names& read = plan_.fields[step.source];
    Columns columns(std::max<size_t>(indexes.size(), 1));
    for (size_t i = 0; i < indexes.size(); ++i) {
      const size_t index = indexes[i].at("index");
      if (index >= node.at("names").size()) continue;  // The row's number.
      const Field field{step.source, node["names"][index]};
      AddMissing(read, {&field.name, 1});
      columns[i].flow.origins = {field};
      if (facts_.is_stored_amount(field)) columns[i].flow.amounts = {field};
    }
    return columns;
  }

  /// The values of an outer query that a subquery uses. A plan does not say of which.
  Columns Correlated(size_t count) const {
    Columns columns(count);
    for (size_t i = 0; i < count && outer_.size() == count; ++i) columns[i].flow = outer_[i].flow;
    return columns;
  }

  Columns Computed(const PlanNode& node, const char* list, const Step& input) const {
    Columns columns;
    for (const PlanNode& expression : ListAt(node, list)) {
      columns.push_back({FlowOf(expression, input.columns, facts_), CopyOf(expression)});
    }
    return columns;
  }

  Columns Grouped(const PlanNode& node, Step& step) const {
    const Step& input = *step.inputs.at(0);
    Columns columns = Computed(node, "groups", input);
    const PlanNode& sets = ListAt(node, "grouping_sets");
    if (sets.size() > 1 || (sets.size() == 1 && sets[0].size() != columns.size())) {
      for (Step::Column& column : columns) column.copy.reset();
    } else if (ListAt(node, "grouping_functions").empty() &&
               std::ranges::all_of(ListAt(node, "expressions"), IsExactSum)) {
      step.kind = Step::Kind::kSums;
      step.groups = columns.size();
    }
    columns.append_range(Computed(node, "expressions", input));
    columns.resize(columns.size() + ListAt(node, "grouping_functions").size());
    return columns;
  }

  Columns Joined(const std::string& type, const PlanNode& node, Step& step) {
    const std::string kind = node.value("join_type", "INNER");
    const bool by_values = Contains(Names{"COMPARISON_JOIN", "ANY_JOIN", "CROSS_PRODUCT"}, type);
    // With the others, a row's partners depend on rows that are not its partners.
    const bool left_alone =
        by_values || (type != "POSITIONAL_JOIN" && kind != "RIGHT" && kind != "FULL");
    Columns left = PassedOn(step, 0, left_alone && !kind.starts_with("RIGHT_"));
    Columns right = PassedOn(step, 1, by_values && kind != "SINGLE");
    for (Step::Column& column : left) column.padded = kind == "RIGHT" || kind == "FULL";
    for (Step::Column& column : right) column.padded = kind == "LEFT" || kind == "FULL";
    ReadConditions(node, step);
    // One null in a subquery changes what IN says of every row.
    if (!left_alone || type == "DELIM_JOIN" || kind == "MARK") step.equalities.clear();
    if (kind == "SEMI" || kind == "ANTI") return left;
    if (kind.starts_with("RIGHT_")) return PassedOn(step, 1, /*copied=*/false);
    if (kind == "MARK") right = Columns(1);
    left.append_range(right);
    return left;
  }

  void ReadConditions(const PlanNode& node, Step& step) {
    for (const PlanNode& condition : ListAt(node, "conditions")) {
      if (condition.value("comparison", "") != "COMPARE_EQUAL") continue;
      const auto left = CopyOf(condition.at("left"), 0);
      const auto right = CopyOf(condition.at("right"), 1);
      if (left && right) step.equalities.emplace_back(*left, *right);
    }
  }

  const Facts& facts_;
  Plan& plan_;
  std::map<int64_t, StepRef> named_;  ///< What WITH defines; of a recursion, its first rows.
  Columns outer_;
};

}  // namespace

Result<Plan> ReadPlan(std::string_view select, const Facts& facts, sql::Database& database) try {
  SPILE_ASSIGN(const auto rows,
               database.Rows(Format("SELECT json_serialize_plan({}, skip_null := true, "
                                    "skip_empty := true)",
                                    Quote(select)),
                             {}));
  const PlanNode json = PlanNode::parse(rows.at(0).at(0).value_or(""));
  if (json.at("error")) return Fail(ErrorKind::kUsage, "{}", json.value("error_message", ""));
  Plan plan;
  SPILE_ASSIGN(plan.root, PlanReader(facts, plan).Read(json.at("plans").at(0)));
  return plan;
} catch (const std::exception& error) {
  return Fail(ErrorKind::kUsage, "this SQL is not supported: {}", Abbreviate(error.what()));
}

}  // namespace spile::model::plan
