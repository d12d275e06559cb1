#include "spile/core/condition.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <compare>
#include <cstdlib>
#include <functional>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/core/calendar.h"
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

using Id = arrow::Type::type;

size_t AfterCharacter(std::string_view text, size_t at) {
  ++at;
  while (at < text.size() && (text[at] & 0xC0) == 0x80) ++at;
  return at;
}

bool Like(std::string_view text, std::string_view pattern) {
  size_t t = 0;
  size_t p = 0;
  // On a mismatch, the latest `%` takes one more character.
  std::optional<size_t> after_percent;
  size_t taken = 0;
  while (t < text.size()) {
    const size_t literal = p + 1 < pattern.size() && pattern[p] == '\\' ? p + 1 : p;
    if (p < pattern.size() && pattern[p] == '%') {
      after_percent = ++p;
      taken = t;
    } else if (p < pattern.size() && pattern[p] == '_') {
      t = AfterCharacter(text, t);
      ++p;
    } else if (p < pattern.size() && pattern[literal] == text[t]) {
      ++t;
      p = literal + 1;
    } else if (after_percent) {
      t = taken = AfterCharacter(text, taken);
      p = *after_percent;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('%', p) == std::string_view::npos;
}

Scaled StoredNumber(const arrow::DataType& type, const std::string& constant) {
  switch (type.id()) {
    case Id::BOOL:
      return {constant == "true" ? 1 : 0};
    case Id::DATE32:
      return {DayOf(ParseTimestamp(constant).micros)};
    case Id::TIMESTAMP:
      return {ParseTimestamp(constant).micros};
    default:
      return ParseScaled(constant, ScaleOf(type)).value();
  }
}

/// As in SQL, a NaN of either sign equals every NaN and is greater than any number.
std::weak_ordering FloatOrder(double left, double right) {
  if (std::isnan(left) || std::isnan(right)) return std::isnan(left) <=> std::isnan(right);
  return std::weak_order(left, right);
}

/// Orders a row's cell against the constant.
std::function<std::weak_ordering(int64_t)> Comparison(const arrow::Array& cells,
                                                      const std::string& constant) {
  const Id id = cells.type_id();
  if (id == Id::STRING || id == Id::BINARY) {
    return [&cells, bytes = id == Id::BINARY ? ParseHex(constant).value() : constant](int64_t row) {
      return CellBytes(cells, row) <=> bytes;
    };
  }
  if (id == Id::FLOAT || id == Id::DOUBLE) {
    const double number = id == Id::FLOAT ? std::strtof(constant.c_str(), nullptr)
                                          : std::strtod(constant.c_str(), nullptr);
    return [&cells, number](int64_t row) { return FloatOrder(CellFloat(cells, row), number); };
  }
  return [&cells, number = StoredNumber(*cells.type(), constant)](int64_t row) {
    const std::strong_ordering order = CellNumber(cells, row) <=> number.value;
    return order == 0 && !number.exact ? std::strong_ordering::less : order;
  };
}

bool Satisfies(Op op, std::weak_ordering order) {
  if (order < 0) return op == Op::kLess || op == Op::kLessEqual || op == Op::kNotEqual;
  if (order > 0) return op == Op::kGreater || op == Op::kGreaterEqual || op == Op::kNotEqual;
  return op == Op::kEqual || op == Op::kLessEqual || op == Op::kGreaterEqual;
}

std::function<bool(int64_t)> Test(const Condition& leaf, const arrow::Array& cells) {
  const Op op = leaf.op;
  if (op == Op::kIsNull || op == Op::kIsNotNull) {
    return [op](int64_t) { return op == Op::kIsNotNull; };
  }
  if (op == Op::kLike || op == Op::kNotLike) {
    return [&, op](int64_t row) {
      return Like(CellBytes(cells, row), leaf.value) == (op == Op::kLike);
    };
  }
  return [op, compare = Comparison(cells, leaf.value)](int64_t row) {
    return Satisfies(op, compare(row));
  };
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
    return JoinEach(condition.operands, SpellingOf(op).sql, [](const Condition& operand) {
      return operand.IsJunction() ? "(" + ToSql(operand) + ")" : ToSql(operand);
    });
  }
  std::string sql = Quote(condition.column, '"').append(SpellingOf(op).sql);
  if (op == Op::kIsNull || op == Op::kIsNotNull) return sql;
  sql += condition.unquoted ? condition.value : Quote(condition.value);
  return op == Op::kLike || op == Op::kNotLike ? sql + " ESCAPE '\\'" : sql;
}

std::vector<bool> Evaluate(const Condition& condition, const arrow::RecordBatch& batch) {
  const bool all = condition.op == Op::kAnd;
  std::vector<bool> matches(batch.num_rows(), all);
  if (condition.IsJunction()) {
    for (const Condition& operand : condition.operands) {
      const std::vector<bool> own = Evaluate(operand, batch);
      for (size_t row = 0; row < own.size(); ++row) {
        if (own[row] != all) matches[row] = !all;
      }
    }
    return matches;
  }
  const auto cells = batch.GetColumnByName(condition.column);
  const auto test = Test(condition, *cells);
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    matches[row] = cells->IsNull(row) ? condition.op == Op::kIsNull : test(row);
  }
  return matches;
}

}  // namespace spile
