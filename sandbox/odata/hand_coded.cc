#include "sandbox/odata/hand_coded.h"

#include <algorithm>
#include <functional>

#include "sandbox/odata/filter.h"

namespace sandbox::odata {
namespace {

bool AnyTest(const Condition& condition, const std::function<bool(const Condition&)>& holds) {
  if (condition.column) return holds(condition);
  return std::ranges::any_of(condition.operands,
                             [&](const Condition& part) { return AnyTest(part, holds); });
}

bool BoundsKey(const Condition& test) {
  return test.column->key && test.op >= Operator::kLt && test.op <= Operator::kGe;
}

Condition Misread(Condition condition, const HandCoding& faults) {
  if (faults.no_null_test && condition.op == Operator::kEq &&
      std::holds_alternative<std::monostate>(condition.value)) {
    return {Operator::kOr};
  }
  for (const auto& [word, op] : kComparisons) {
    const auto instead = faults.run_as.find(std::string(word));
    if (op != condition.op || instead == faults.run_as.end()) continue;
    for (const auto& [other_word, other] : kComparisons) {
      if (other_word == instead->second) condition.op = other;
    }
    break;
  }
  std::vector<Condition>& operands = condition.operands;
  for (Condition& operand : operands) operand = Misread(std::move(operand), faults);
  const std::string& kept = condition.op == Operator::kOr ? faults.only_of_or : faults.only_of_and;
  if (operands.size() < 2 || kept.empty()) return condition;
  return std::move(kept == "first" ? operands.front() : operands.back());
}

}  // namespace

Result<Condition> AsHandCoded(Condition filter, const Table& table, const HandCoding& faults) {
  if (faults.dump_on_key_range && AnyTest(filter, BoundsKey)) {
    return Fail(500, "The work process ended with a short dump");
  }
  const Column* required = table.Find(faults.required_filter);
  if (required && !AnyTest(filter, [&](const auto& test) { return test.column == required; })) {
    return Condition{Operator::kOr};
  }
  return Misread(std::move(filter), faults);
}

}  // namespace sandbox::odata
