#include "spile/sql/syntax_tree.h"

#include <algorithm>
#include <array>
#include <mutex>

#include <nlohmann/json.hpp>

#include "spile/core/calendar.h"
#include "spile/core/secret.h"
#include "spile/sql/database.h"
#include "spile/sql/parse.h"

namespace spile::sql {
namespace {

using Op = Condition::Op;

Result<std::string> Serialize(std::string_view text) {
  // It is never destroyed, since DuckDB's own statics may go first.
  static const auto& database = *new auto(Database::OpenForPlanning());
  static std::mutex mutex;
  if (!database) return std::unexpected(database.error());
  const std::scoped_lock lock(mutex);
  SPILE_ASSIGN(auto rows,
               (*database)->Rows(Format("SELECT json_serialize_sql({})", Quote(text)), {}));
  return rows.at(0).at(0).value();
}

/// The line of `text` that holds the character at `position`, over a caret, as DuckDB shows others.
std::string PointAt(std::string_view text, size_t position) {
  constexpr size_t kAround = 60;
  Names line;
  size_t number = 1;
  for (const char c : text) {
    if ((c & 0xC0) == 0x80 && !line.empty()) {
      line.back() += c;
    } else if (c != '\n') {
      line.emplace_back(1, c == '\t' || c == '\r' ? ' ' : c);
    } else if (position <= line.size()) {
      break;
    } else {
      position -= std::exchange(line, {}).size() + 1;
      ++number;
    }
  }
  position = std::min(position, line.size());
  const size_t first = position - std::min(position, kAround);
  const size_t count = std::min(line.size() - first, 2 * kAround);
  const std::string lead = Format("LINE {}: {}", number, first > 0 ? "..." : "");
  return Format("\n\n{}{}\n{}^", lead, Join(std::span(line).subspan(first, count), ""),
                std::string(lead.size() + position - first, ' '));
}

std::unexpected<Error> Unsupported(const Node& expression) {
  return Fail(ErrorKind::kUsage,
              "{} is not supported in a condition; compare columns with constants, using =, <>, <, "
              "<=, >, >=, IN, BETWEEN, LIKE or IS NULL",
              Describe(expression));
}

/// The decimals of an integer or decimal type; nothing for any other.
std::optional<int> ExactScale(const Node& type) {
  const std::string id = Text(type, "id");
  if (id == "DECIMAL") return type.at("type_info").at("scale").get<int>();
  if (Contains(Names{"TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"}, id)) return 0;
  return std::nullopt;
}

Result<Constant> LiteralOf(const Node& literal) {
  if (literal.at("is_null").get<bool>()) {
    return Fail(ErrorKind::kUsage, "a comparison with NULL matches no row; use IS [NOT] NULL");
  }
  const Node& value = literal.at("value");
  if (Text(literal.at("type"), "id") == "VARCHAR") return Constant{value.get<std::string>()};
  if (const auto scale = ExactScale(literal.at("type"))) {
    const Int128 number = value.is_object() ? Int128{value.at("upper").get<int64_t>()} << 64 |
                                                  value.at("lower").get<uint64_t>()
                                            : value.get<int64_t>();
    const Int128 limit = PowerOfTen(kMaxPrecision);
    if (number > -limit && number < limit) return Constant{FormatScaled(number, *scale), true};
  }
  return Fail(ErrorKind::kUsage,
              "a number with an exponent or over 38 digits would not be read exactly; put it in "
              "single quotes");
}

/// The constant as `type` holds it; nothing unless that is the same value.
std::optional<Constant> Cast(const std::string& text, const Node& type) {
  const std::string id = Text(type, "id");
  if (id == "VARCHAR") return Constant{text};
  if (id == "UUID") return Constant{Lower(text)};
  if (id == "BOOLEAN") {
    if (Contains(Names{"t", "true", "1"}, Lower(text))) return Constant{"true", true};
    if (Contains(Names{"f", "false", "0"}, Lower(text))) return Constant{"false", true};
  } else if (const auto scale = ExactScale(type)) {
    const auto number = ParseScaled(text, *scale);
    if (number && number->exact) return Constant{FormatScaled(number->value, *scale), true};
  } else if (Contains(Names{"DATE", "TIME", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE"}, id)) {
    const ParsedTime moment = id == "TIME" ? ParseTimeOfDay(text) : ParseTimestamp(text);
    const bool whole = id != "DATE" || moment.micros % kDay == 0;
    if (moment.state == ParsedTime::State::kValid && whole) return Constant{text};
  }
  return std::nullopt;
}

Result<Condition> Compare(const Node& column, Op op, const Node& value) {
  SPILE_ASSIGN(std::string name, ColumnOf(column));
  SPILE_ASSIGN(Constant constant, ConstantOf(value));
  return Condition{op, std::move(name), std::move(constant.text), constant.unquoted};
}

Result<Condition> ComparisonOf(const Node& expression) {
  struct Comparison {
    std::string_view type;
    Op op;
    Op mirrored;
  };
  constexpr std::array<Comparison, 6> kComparisons{{
      {"COMPARE_EQUAL", Op::kEqual, Op::kEqual},
      {"COMPARE_NOTEQUAL", Op::kNotEqual, Op::kNotEqual},
      {"COMPARE_LESSTHAN", Op::kLess, Op::kGreater},
      {"COMPARE_LESSTHANOREQUALTO", Op::kLessEqual, Op::kGreaterEqual},
      {"COMPARE_GREATERTHAN", Op::kGreater, Op::kLess},
      {"COMPARE_GREATERTHANOREQUALTO", Op::kGreaterEqual, Op::kLessEqual},
  }};
  const auto* found = std::ranges::find(kComparisons, Text(expression, "type"), &Comparison::type);
  if (found == kComparisons.end()) return Unsupported(expression);
  const Node& left = expression.at("left");
  const Node& right = expression.at("right");
  const bool mirrored = Text(left, "class") != "COLUMN_REF" && Text(right, "class") == "COLUMN_REF";
  return mirrored ? Compare(right, found->mirrored, left) : Compare(left, found->op, right);
}

Result<Condition> MembershipOf(const Node& children) {
  std::vector<Condition> choices;
  for (size_t i = 1; i < children.size(); ++i) {
    SPILE_ASSIGN(choices.emplace_back(), Compare(children.at(0), Op::kEqual, children.at(i)));
  }
  return AnyOf(std::move(choices));
}

/// Rewrites a pattern whose escape character is `escape`, or none, to use the backslash.
Result<std::string> WithBackslashes(std::string_view pattern, std::string_view escape) {
  if (escape.size() > 1) return Fail(ErrorKind::kUsage, "ESCAPE takes one ASCII character");
  std::string rewritten;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const bool escaped = escape.contains(pattern[i]);
    if (escaped && ++i == pattern.size()) {
      return Fail(ErrorKind::kUsage, "a LIKE pattern must not end with its escape character");
    }
    const std::string character(1, pattern[i]);
    rewritten += escaped || character == "\\" ? EscapeLike(character) : character;
  }
  return rewritten;
}

Result<Condition> MatchOf(const Node& call) {
  const std::string name = Text(call, "function_name");
  const Node& arguments = call.at("children");
  const bool escapes = name == "like_escape" || name == "not_like_escape";
  const bool like = escapes || name == "~~" || name == "!~~";
  const bool plain = call.at("filter").is_null() && !call.at("distinct").get<bool>() &&
                     call.at("order_bys").at("orders").empty() &&
                     Contains(Names{"", "main"}, Text(call, "schema"));
  if (!plain || (!like && !Contains(Names{"starts_with", "ends_with", "contains"}, name))) {
    return Unsupported(call);
  }
  if (arguments.size() != (escapes ? 3U : 2U)) {
    return Fail(ErrorKind::kUsage, "{} takes a column and a text", name);
  }
  const Op op = name == "!~~" || name == "not_like_escape" ? Op::kNotLike : Op::kLike;
  SPILE_ASSIGN(Condition match, Compare(arguments.at(0), op, arguments.at(1)));
  if (match.unquoted) {
    return Fail(ErrorKind::kUsage, "put {} in single quotes, with any leading zeros", match.value);
  }
  if (like) {
    SPILE_ASSIGN(const Constant escape, escapes ? ConstantOf(arguments.at(2)) : Constant{});
    SPILE_ASSIGN(match.value, WithBackslashes(match.value, escape.text));
  } else {
    match.value = (name == "starts_with" ? "" : "%") + EscapeLike(match.value) +
                  (name == "ends_with" ? "" : "%");
  }
  return match;
}

}  // namespace

Status VisitTree(std::string_view prefix, std::string_view text,
                 const std::function<Status(const Node&)>& read) {
  if (text.size() > kMaxSqlBytes) {
    return Fail(ErrorKind::kUsage, "SQL may be at most {} bytes long", FormatCount(kMaxSqlBytes));
  }
  SPILE_ASSIGN(const std::string json, Serialize(std::string(prefix).append(text)));
  try {
    const Node tree = Node::parse(json);
    const bool failed = tree.at("error").get<bool>();
    if (failed && Text(tree, "error_message").contains("arbitrary expression pivot")) {
      return Fail(ErrorKind::kUsage, "name each column of an UNPIVOT, without * or COLUMNS()");
    }
    if (failed && !Text(tree, "error_message").starts_with("Only SELECT")) {
      const auto position = ParseInteger(tree.value("position", ""));
      // A value that a reference gave must not show in part, which redaction would miss.
      const bool shown = prefix.empty() && position && Redact(text) == text;
      return Fail(ErrorKind::kUsage, "{}{}", Abbreviate(Text(tree, "error_message"), 300),
                  shown ? PointAt(text, *position) : "");
    }
    if (failed || tree.at("statements").size() != 1) {
      return Fail(ErrorKind::kUsage, "expected one {}, and no other statement",
                  prefix.empty() ? "SELECT" : "condition");
    }
    return read(tree.at("statements").at(0).at("node"));
  } catch (const Node::parse_error&) {
    // DuckDB writes such a number as a word that JSON lacks.
    return Fail(ErrorKind::kUsage, "a number is too large for a double");
  } catch (const Node::exception& error) {
    return Fail(ErrorKind::kUsage, "this SQL is not supported: {}", Abbreviate(error.what()));
  }
}

std::vector<const Node*> Descendants(const Node& root) {
  std::vector<const Node*> nodes = {&root};
  for (size_t next = 0; next < nodes.size(); ++next) {
    for (const Node& child : *nodes[next]) {
      if (child.is_structured()) nodes.push_back(&child);
    }
  }
  return nodes;
}

std::string Text(const Node& node, const char* key) { return node.at(key).get<std::string>(); }

bool Has(const Node& node, const char* key, const char* value) {
  return node.contains(key) && node.at(key) == value;
}

std::string Describe(const Node& expression) {
  const std::string kind = Text(expression, "class");
  const std::string type = Text(expression, "type");
  if (kind == "COLUMN_REF") {
    return "the name " + Abbreviate(Join(expression.at("column_names").get<Names>(), "."));
  }
  if (kind == "FUNCTION" || kind == "WINDOW") {
    const std::string name = Abbreviate(Text(expression, "function_name"));
    if (name.ends_with("~~*") || name.ends_with("ilike_escape")) return "ILIKE";
    return (expression.value("is_operator", false) ? "the operator " : "the function ") + name;
  }
  if (type.ends_with("DISTINCT_FROM")) return "IS TRUE, IS FALSE or IS DISTINCT FROM";
  if (kind == "STAR") return "this use of * or ALL";
  if (kind == "OPERATOR") return ReplaceAll(type, "OPERATOR_", "");
  return "a " + ReplaceAll(Lower(kind), "_", " ") + (kind == "CASE" ? " expression" : "");
}

Result<std::string> ColumnOf(const Node& expression) {
  if (Text(expression, "class") != "COLUMN_REF" || expression.at("column_names").size() != 1) {
    return Fail(ErrorKind::kUsage, "expected a plain column name, not {}", Describe(expression));
  }
  return expression.at("column_names").at(0).get<std::string>();
}

Result<Constant> ConstantOf(const Node& expression) {
  const std::string kind = Text(expression, "class");
  if (kind == "CONSTANT") return LiteralOf(expression.at("value"));
  if (kind != "CAST") {
    return Fail(ErrorKind::kUsage, "expected a constant, not {}{}", Describe(expression),
                kind == "COLUMN_REF" ? "; text goes in single quotes" : "");
  }
  SPILE_ASSIGN(const Constant constant, ConstantOf(expression.at("child")));
  if (auto cast = Cast(constant.text, expression.at("cast_type"))) return *std::move(cast);
  return Fail(ErrorKind::kUsage, "'{}' cannot be cast exactly to {}", Abbreviate(constant.text),
              Text(expression.at("cast_type"), "id"));
}

Result<Condition> ConditionOf(const Node& expression, int depth) {
  if (depth > kMaxConditionDepth) {
    return Fail(ErrorKind::kUsage, "a condition may nest at most {} deep", kMaxConditionDepth);
  }
  const std::string kind = Text(expression, "class");
  const std::string type = Text(expression, "type");
  if (kind == "COMPARISON") return ComparisonOf(expression);
  if (kind == "FUNCTION") return MatchOf(expression);
  if (kind == "COLUMN_REF") {
    SPILE_ASSIGN(std::string column, ColumnOf(expression));
    return Condition{Op::kEqual, std::move(column), "true", true};
  }
  if (type == "COMPARE_BETWEEN") {
    const Node& column = expression.at("input");
    SPILE_ASSIGN(Condition lower, Compare(column, Op::kGreaterEqual, expression.at("lower")));
    SPILE_ASSIGN(Condition upper, Compare(column, Op::kLessEqual, expression.at("upper")));
    return AllOf({std::move(lower), std::move(upper)});
  }
  if (kind != "CONJUNCTION" && kind != "OPERATOR") return Unsupported(expression);
  const Node& children = expression.at("children");
  if (type == "COMPARE_IN") return MembershipOf(children);
  if (type == "COMPARE_NOT_IN") return MembershipOf(children).transform(Negate);
  if (type == "OPERATOR_NOT") return ConditionOf(children.at(0), depth + 1).transform(Negate);
  if (type == "OPERATOR_IS_NULL" || type == "OPERATOR_IS_NOT_NULL") {
    SPILE_ASSIGN(std::string column, ColumnOf(children.at(0)));
    return Condition{type == "OPERATOR_IS_NULL" ? Op::kIsNull : Op::kIsNotNull, std::move(column)};
  }
  if (kind != "CONJUNCTION") return Unsupported(expression);
  std::vector<Condition> operands;
  for (const Node& child : children) {
    SPILE_ASSIGN(operands.emplace_back(), ConditionOf(child, depth + 1));
  }
  return type == "CONJUNCTION_AND" ? AllOf(std::move(operands)) : AnyOf(std::move(operands));
}

}  // namespace spile::sql
