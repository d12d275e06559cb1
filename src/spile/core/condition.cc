#include "spile/core/condition.h"

#include <algorithm>
#include <array>

#include <arrow/type.h>

#include "spile/core/column_builder.h"

namespace spile {
namespace {

using Op = Condition::Op;

struct Spelling {
  Op op;
  Op opposite;
  std::string_view sql;
};

const Spelling& SpellingOf(Op op) {
  static constexpr std::array<Spelling, 12> kSpellings{{
      {Op::kAnd, Op::kOr, " AND "},
      {Op::kOr, Op::kAnd, " OR "},
      {Op::kEqual, Op::kNotEqual, " = "},
      {Op::kNotEqual, Op::kEqual, " <> "},
      {Op::kLess, Op::kGreaterEqual, " < "},
      {Op::kLessEqual, Op::kGreater, " <= "},
      {Op::kGreater, Op::kLessEqual, " > "},
      {Op::kGreaterEqual, Op::kLess, " >= "},
      {Op::kIsNull, Op::kIsNotNull, " IS NULL"},
      {Op::kIsNotNull, Op::kIsNull, " IS NOT NULL"},
      {Op::kLike, Op::kNotLike, " LIKE "},
      {Op::kNotLike, Op::kLike, " NOT LIKE "},
  }};
  return *std::ranges::find(kSpellings, op, &Spelling::op);
}

Condition Junction(Op op, std::vector<Condition> operands) {
  Condition junction{.op = op};
  for (Condition& operand : operands) {
    if (op == Op::kOr && operand.MatchesAll()) return {};
    if (operand.op == op) {
      std::ranges::move(operand.operands, std::back_inserter(junction.operands));
    } else {
      junction.operands.push_back(std::move(operand));
    }
  }
  return junction.operands.size() == 1 ? std::move(junction.operands.front()) : std::move(junction);
}

/// The constant in the form of `CellText`. It may be finer than the column: `Amount > 1.005`.
std::optional<std::string> CanonicalConstant(const Column& column, const std::string& value) {
  const arrow::DataType& type = *column.type;
  if (IsExactNumber(type)) {
    if (!ParseScaled(value, ScaleOf(type))) return std::nullopt;
    for (int scale = 0; scale <= kMaxPrecision; ++scale) {
      const auto number = ParseScaled(value, scale);
      if (number && number->exact) return FormatScaled(number->value, scale);
    }
    return std::nullopt;
  }
  if (column.time_of_day || type.id() == arrow::Type::TIMESTAMP) {
    const ParsedTime moment = column.time_of_day ? ParseTimeOfDay(value) : ParseTimestamp(value);
    if (moment.state != ParsedTime::State::kValid || moment.cut) return std::nullopt;
    return column.time_of_day ? FormatTimeOfDay(moment.micros) : FormatTimestamp(moment.micros);
  }
  ColumnBuilder builder(column.type);
  if (!builder.AppendText(value)) return std::nullopt;
  const auto array = builder.Finish();
  return array ? CellText(**array, 0) : std::nullopt;
}

Status BindLeaf(Condition& leaf, std::span<const Column> columns) {
  SPILE_ASSIGN(const Column* column, FindColumn(columns, leaf.column));
  leaf.column = column->name;
  if (leaf.op == Op::kIsNull || leaf.op == Op::kIsNotNull) return {};
  const bool text = column->type->id() == arrow::Type::STRING;
  if (leaf.op == Op::kLike || leaf.op == Op::kNotLike) {
    if (text) return {};
    return Fail(ErrorKind::kUsage, "LIKE needs text, but {} is {}", column->name,
                TypeName(*column->type));
  }
  if (text && leaf.unquoted) {
    return Fail(ErrorKind::kUsage, "{} is text: put {} in single quotes, with any leading zeros",
                column->name, leaf.value);
  }
  const auto constant = CanonicalConstant(*column, leaf.value);
  if (!constant) {
    return Fail(ErrorKind::kUsage, "'{}' is no {}, which {} is", Abbreviate(leaf.value),
                column->time_of_day ? "time of day" : TypeName(*column->type), column->name);
  }
  leaf.value = *constant;
  leaf.unquoted = IsExactNumber(*column->type);
  return {};
}

}  // namespace

Condition AllOf(std::vector<Condition> operands) { return Junction(Op::kAnd, std::move(operands)); }

Condition AnyOf(std::vector<Condition> operands) { return Junction(Op::kOr, std::move(operands)); }

Condition Negate(Condition condition) {
  condition.op = SpellingOf(condition.op).opposite;
  for (Condition& operand : condition.operands) operand = Negate(std::move(operand));
  return condition;
}

Condition KeyEquals(const Names& names, const Key& key) {
  std::vector<Condition> parts;
  parts.reserve(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    parts.push_back({key[i] ? Op::kEqual : Op::kIsNull, names[i], key[i].value_or("")});
  }
  return AllOf(std::move(parts));
}

std::vector<Condition> Conjuncts(const Condition& condition) {
  return condition.op == Op::kAnd ? condition.operands : std::vector{condition};
}

std::string EscapeLike(std::string_view text) {
  return ReplaceAll(ReplaceAll(ReplaceAll(text, "\\", "\\\\"), "%", "\\%"), "_", "\\_");
}

Names ColumnsOf(const Condition& condition) {
  if (!condition.IsJunction()) return {condition.column};
  Names names;
  for (const Condition& operand : condition.operands) AddMissing(names, ColumnsOf(operand));
  return names;
}

Result<Condition> Bind(Condition condition, std::span<const Column> columns) {
  if (!condition.IsJunction()) SPILE_TRY(BindLeaf(condition, columns));
  for (Condition& operand : condition.operands) {
    SPILE_ASSIGN(operand, Bind(std::move(operand), columns));
  }
  return condition;
}

std::string ToSql(const Condition& condition) {
  const Op op = condition.op;
  if (condition.IsJunction()) {
    if (condition.operands.empty()) return op == Op::kAnd ? "TRUE" : "FALSE";
    Names parts;
    for (const Condition& operand : condition.operands) {
      parts.push_back(operand.IsJunction() ? "(" + ToSql(operand) + ")" : ToSql(operand));
    }
    return Join(parts, SpellingOf(op).sql);
  }
  std::string sql = Quote(condition.column, '"').append(SpellingOf(op).sql);
  if (op == Op::kIsNull || op == Op::kIsNotNull) return sql;
  sql += condition.unquoted ? condition.value : Quote(condition.value);
  return op == Op::kLike || op == Op::kNotLike ? sql + " ESCAPE '\\'" : sql;
}

}  // namespace spile
