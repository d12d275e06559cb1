#include "spile/model/plan/values.h"

#include <algorithm>

#include <nlohmann/json.hpp>

namespace spile::model::plan {
namespace {

const Names kWholeTypes = {"TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"};

std::string ClassOf(const PlanNode& node) {
  return node.is_object() ? node.value("expression_class", "") : "";
}

/// Empty for a condition, whose type the plan leaves out.
std::string TypeOf(const PlanNode& expression) {
  return expression.value(PlanNode::json_pointer("/return_type/id"), "");
}

int DecimalsOf(const PlanNode& expression) {
  return expression.value(PlanNode::json_pointer("/return_type/type_info/scale"), 0);
}

bool IsFloat(const PlanNode& expression) {
  return TypeOf(expression) == "DOUBLE" || TypeOf(expression) == "FLOAT";
}

/// A constant, without the casts around it; null for anything else.
PlanNode ConstantIn(const PlanNode& expression) {
  if (ClassOf(expression) == "BOUND_CAST") return ConstantIn(expression.at("child"));
  return expression.value(PlanNode::json_pointer("/value/value"), PlanNode());
}

/// The outermost expressions within `node`.
void AddOperands(const PlanNode& node, std::vector<const PlanNode*>& operands) {
  for (const PlanNode& child : node) {
    if (!ClassOf(child).empty()) {
      operands.push_back(&child);
    } else if (child.is_structured()) {
      AddOperands(child, operands);
    }
  }
}

std::vector<Field> Cancelled(std::vector<Field> left, std::vector<Field> right) {
  if (left.size() < right.size()) left.swap(right);
  left.resize(left.size() - right.size());
  return left;
}

/// The amounts that `expression` carries, unless they are simply those of its operands.
std::optional<std::vector<Field>> AmountsAfter(const PlanNode& expression,
                                               const std::vector<const PlanNode*>& operands,
                                               std::span<const Flow> flows) {
  std::string function = expression.value("name", "");
  if (function == "hash" && !operands.empty() && ConstantIn(*operands[0]).is_string()) {
    function = ConstantIn(*operands[0]);  // One of spile's own, by its stand-in.
    flows = flows.subspan(1);
  }
  const bool compares = ClassOf(expression) == "BOUND_COMPARISON";
  const auto is_zero = [](const PlanNode* operand) { return ConstantIn(*operand) == 0; };
  if (Contains(Names{"true_amount", "count", "sign"}, function) ||
      expression.at("type").get<std::string>().ends_with("_NULL") ||
      (compares && std::ranges::any_of(operands, is_zero))) {
    return std::vector<Field>();
  }
  if (flows.size() != 2) return std::nullopt;
  if (compares || function == "/" || function == "quotient") {
    return Cancelled(flows[0].amounts, flows[1].amounts);
  }
  if (function != "*") return std::nullopt;
  std::vector<Field> both = flows[0].amounts;
  both.append_range(flows[1].amounts);
  return both;
}

/// Notes what may be lost where `operand`, which `from` reaches, becomes `expression`.
void NoteLosses(const PlanNode& expression, const PlanNode& operand, const Flow& from,
                const Facts& facts, Flow& flow) {
  if (from.origins.empty()) return;
  const std::string& name = from.origins.begin()->name;
  const std::string type = TypeOf(expression);
  if (IsFloat(expression) && TypeOf(operand) == "DECIMAL") {
    flow.through_double = Format("a decimal from {} becomes a double", name);
  }
  if (ClassOf(expression) != "BOUND_CAST") return;
  if (IsFloat(operand) && type == "DECIMAL" && flow.through_double.empty()) {
    flow.through_double = Format("a double from {} becomes a decimal", name);
  }
  const bool exact = type == "DECIMAL" || Contains(kWholeTypes, type);
  if (exact && DecimalsOf(expression) < DecimalsOf(operand)) {
    flow.lossy_cast = Format("a value from {} with {} decimals is cast to {}", name,
                             DecimalsOf(operand), DecimalsOf(expression));
  }
  const bool parses = exact || IsFloat(expression) || type == "DATE" || type.contains("TIMESTAMP");
  const auto in_notation = [&](const Field& field) { return facts.has_own_notation(field.source); };
  if (TypeOf(operand) == "VARCHAR" &&
      (type == "DECIMAL" || (parses && std::ranges::any_of(from.origins, in_notation)))) {
    flow.lossy_cast = Format("text from {} is cast to {}", name, Lower(type));
  }
}

}  // namespace

const PlanNode& ListAt(const PlanNode& node, const char* key) {
  static const PlanNode none = PlanNode::array();
  return node.contains(key) ? node[key] : none;
}

Flow FlowOf(const PlanNode& expression, std::span<const Step::Column> input, const Facts& facts) {
  if (ClassOf(expression) == "BOUND_REF") {
    const size_t index = expression.at("index");
    return index < input.size() ? input[index].flow : Flow();
  }
  std::vector<const PlanNode*> operands;
  AddOperands(expression, operands);
  std::vector<Flow> flows;
  Flow flow;
  for (const PlanNode* operand : operands) {
    Unite(flow, flows.emplace_back(FlowOf(*operand, input, facts)));
    NoteLosses(expression, *operand, flows.back(), facts, flow);
  }
  flow.amounts = AmountsAfter(expression, operands, flows).value_or(flow.amounts);
  // What only decides does not reach the result.
  if (TypeOf(expression).empty()) flow.through_double.clear();
  return flow;
}

void Unite(Flow& flow, const Flow& other) {
  flow.origins.insert_range(other.origins);
  if (other.amounts.size() > flow.amounts.size()) flow.amounts = other.amounts;
  if (flow.through_double.empty()) flow.through_double = other.through_double;
  if (flow.lossy_cast.empty()) flow.lossy_cast = other.lossy_cast;
}

bool IsExactSum(const PlanNode& aggregate) {
  const std::string type = TypeOf(aggregate);
  return Contains(Names{"sum", "count", "count_star"}, aggregate.value("name", "")) &&
         aggregate.value("aggregate_type", "") == "NON_DISTINCT" &&
         (type == "DECIMAL" || Contains(kWholeTypes, type));
}

std::optional<Copy> CopyOf(const PlanNode& expression, size_t input) {
  if (ClassOf(expression) == "BOUND_REF") return Copy{input, expression.at("index")};
  const std::string type = TypeOf(expression);
  const bool plain = (type == "VARCHAR" || type == "DATE" || Contains(kWholeTypes, type)) &&
                     !expression["return_type"].contains("type_info");
  if (ClassOf(expression) != "BOUND_CAST" || !plain) return std::nullopt;
  auto copy = CopyOf(expression.at("child"), input);
  if (copy) copy->casts.push_back(type);
  return copy;
}

}  // namespace spile::model::plan
