#include "spile/catalog/needed_scan.h"

#include <algorithm>

#include <arrow/type.h>

namespace spile {
namespace {

/// Whether `Bind` reads every constant as DuckDB does. They differ on rounding to a float, on text
/// against a typed constant, on quoted values that are finer than their column, and on an offset in
/// a timestamp that is declared to have none.
bool IsUnambiguous(const Condition& condition, bool typed, const std::vector<Column>& columns) {
  if (condition.IsJunction()) {
    return std::ranges::all_of(condition.operands, [&](const Condition& operand) {
      return IsUnambiguous(operand, typed, columns);
    });
  }
  const auto column = FindColumn(columns, condition.column);
  if (!column) return false;
  const arrow::DataType& type = *(*column)->type;
  const std::string& value = condition.value;
  if (condition.op == Condition::Op::kIsNull || condition.op == Condition::Op::kIsNotNull) {
    return type.num_fields() == 0;
  }
  if (IsExactNumber(type)) {
    const auto number = ParseScaled(value, ScaleOf(type));
    return condition.unquoted || (number && number->exact);
  }
  constexpr size_t kDateLength = 10;
  switch (type.id()) {
    case arrow::Type::STRING:
      return !typed;
    case arrow::Type::BOOL:
      return value == "true" || value == "false";
    case arrow::Type::DATE32:
      return value.find('-') == 4 && value.size() == kDateLength;
    case arrow::Type::TIMESTAMP:
      return value.find('-') == 4 && value.find_first_of("+-", kDateLength) == std::string::npos;
    default:
      return false;
  }
}

void AddShare(const sql::ScanPushdown::Share& share, const arrow::Schema& schema, Scan& scan) {
  auto order = share.order;
  for (auto& [column, descending] : order) {
    const auto field = FindField(schema, column);
    if (!field) return;
    column = field->name();
  }
  scan.order = std::move(order);
  scan.limit = share.limit;
  scan.counted = !share.limit;
}

}  // namespace

Scan NeededScan(const sql::ScanPushdown& pushdown, const TableName& name,
                const arrow::Schema& schema) {
  if (!pushdown.rows) return {.where = AnyOf({})};
  Scan scan;
  std::vector<Column> columns;
  for (const auto& field : schema.fields()) {
    columns.push_back({field->name(), field->type()});
    if (pushdown.columns && Contains(*pushdown.columns, Lower(field->name()))) {
      scan.columns.push_back(field->name());
    }
  }
  // Rows are counted by any one column.
  if (pushdown.columns && scan.columns.empty()) scan.columns = {columns.front().name};
  const sql::TableReference reference{Lower(name.job), Lower(name.table)};
  std::vector<Condition> tests;
  bool all_hold = true;
  for (const auto& [table, condition, typed] : pushdown.filters) {
    if (table != reference) continue;
    auto bound = Bind(condition, columns);
    const bool holds = bound && IsUnambiguous(condition, typed, columns);
    if (holds) tests.push_back(*std::move(bound));
    all_hold = all_hold && holds;
  }
  scan.where = AllOf(std::move(tests));
  if (all_hold && pushdown.shares.contains(reference)) {
    AddShare(pushdown.shares.at(reference), schema, scan);
  }
  return scan;
}

}  // namespace spile
