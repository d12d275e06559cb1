#include "spile/catalog/query_scan.h"

#include <algorithm>

#include <arrow/type.h>
#include <arrow/type_traits.h>

namespace spile {
namespace {

/// Whether `Bind` reads every constant as DuckDB does. They differ on rounding to a float, on
/// text against a typed constant, and on an offset in a timestamp that is declared to have none.
bool IsUnambiguous(const Condition& condition, bool typed, const std::vector<Column>& columns) {
  if (condition.IsJunction()) {
    return std::ranges::all_of(condition.operands, [&](const Condition& operand) {
      return IsUnambiguous(operand, typed, columns);
    });
  }
  const auto column = FindColumn(columns, condition.column);
  if (!column) return false;
  const arrow::DataType& type = *(*column)->type;
  if (type.id() == arrow::Type::STRING) return !typed;
  if (IsExactNumber(type)) return true;
  constexpr size_t kDateLength = 10;
  return arrow::is_temporal(type.id()) && condition.value.find('-') == 4 &&
         condition.value.find_first_of("+-", kDateLength) == std::string::npos;
}

}  // namespace

Scan ScanFor(const sql::ScanPushdown& pushdown, const TableName& name,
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
  std::vector<Condition> tests;
  for (const auto& [table, condition, typed] : pushdown.filters) {
    if (table != sql::TableReference{Lower(name.job), Lower(name.table)}) continue;
    auto bound = Bind(condition, columns);
    if (bound && IsUnambiguous(condition, typed, columns)) tests.push_back(*std::move(bound));
  }
  scan.where = AllOf(std::move(tests));
  return scan;
}

}  // namespace spile
