#include "spile/model/unscaled.h"

#include <algorithm>

#include "spile/catalog/true_amount.h"
#include "spile/model/select_tree.h"

namespace spile::model {
namespace {

/// The stored amounts whose scale a value bears: two in a product of two, and none in their ratio.
using Factors = std::vector<Names>;

bool IsZeroConstant(const Tree& node) {
  return node.at("class") == "CONSTANT" && node.at("value").value("value", Tree()) == 0;
}

Factors Cancelled(Factors left, Factors right) {
  if (left.size() < right.size()) left.swap(right);
  left.resize(left.size() - right.size());
  return left;
}

Factors FactorsOf(const Tree& node, const FieldTest& is_stored_amount) {
  const auto of = [&](const Tree& part) { return FactorsOf(part, is_stored_amount); };
  const auto member = [&](const char* name) {
    return node.is_object() && node.contains(name) && node[name].is_string()
               ? Lower(node[name].get<std::string>())
               : "";
  };
  if (member("class") == "column_ref") {
    const auto path = node.at("column_names").get<Names>();
    return is_stored_amount(path) ? Factors{path} : Factors();
  }
  if (member("class") == "comparison") {
    if (IsZeroConstant(node.at("left")) || IsZeroConstant(node.at("right"))) return {};
    return Cancelled(of(node.at("left")), of(node.at("right")));
  }
  if (member("type") == "operator_is_null" || member("type") == "operator_is_not_null") return {};
  const std::string function = member("function_name");
  if (Contains(Names{kTrueAmount, "count", "sign"}, function)) {
    return of(node.value("filter", Tree()));
  }
  if (Contains(Names{"*", "/", "quotient"}, function) && node.at("children").size() == 2) {
    Factors left = of(node["children"][0]);
    if (function != "*") return Cancelled(std::move(left), of(node["children"][1]));
    left.append_range(of(node["children"][1]));
    return left;
  }
  Factors most;
  if (!node.is_structured()) return most;
  for (const Tree& part : node) {
    if (Factors found = of(part); found.size() > most.size()) most = std::move(found);
  }
  return most;
}

}  // namespace

Result<std::vector<Names>> UnscaledIn(const Expression& expression,
                                      const FieldTest& is_stored_amount,
                                      sql::Database& database) try {
  const auto scales = [](const Names& path) { return EqualsIgnoringCase(path.back(), "CURRDEC"); };
  if (std::ranges::none_of(expression.fields, is_stored_amount) ||
      std::ranges::any_of(expression.fields, scales)) {
    return Factors();
  }
  SPILE_ASSIGN(const Tree tree, SelectTree(Format("SELECT ({})", expression.sql), database));
  return FactorsOf(tree.at("statements").at(0).at("node").at("select_list"), is_stored_amount);
} catch (const Tree::exception& error) {
  return Fail(ErrorKind::kUsage, "this SQL is not supported: {}", Abbreviate(error.what()));
}

}  // namespace spile::model
