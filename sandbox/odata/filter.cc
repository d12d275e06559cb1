#include "sandbox/odata/filter.h"

#include "sandbox/base/text.h"
#include "sandbox/odata/literal.h"

namespace sandbox::odata {
namespace {

constexpr int kMaxDepth = 100;

Condition Not(Condition condition) { return {Operator::kNot, {std::move(condition)}}; }

bool TestsOnly(const Condition& condition, const Column*& column) {
  if (!column) column = condition.column;
  if (condition.column) return condition.column == column;
  return std::ranges::all_of(condition.operands,
                             [&](const Condition& part) { return TestsOnly(part, column); });
}

class Parser {
 public:
  Parser(std::string_view text, const Table& table, Dialect dialect)
      : rest_(text), table_(table), dialect_(dialect) {
    Take();
  }

  Result<Condition> Whole() {
    SANDBOX_LET(condition, Chain(Operator::kOr, 0));
    if (!token_.empty()) return Unexpected();
    return condition;
  }

 private:
  /// Returns the current token and reads the next: a bracket, a comma, or a word with its quotes.
  std::string_view Take() {
    constexpr std::string_view kSeparators = " (),";
    rest_ = Trim(rest_);
    size_t size = 0;
    for (bool quoted = false; size < rest_.size(); ++size) {
      if (rest_[size] == '\'') quoted = !quoted;
      if (!quoted && kSeparators.contains(rest_[size])) break;
    }
    const std::string_view next = rest_.substr(0, std::max<size_t>(size, 1));
    rest_.remove_prefix(next.size());
    return std::exchange(token_, next);
  }

  bool Accept(std::string_view token) {
    if (token_ != token) return false;
    Take();
    return true;
  }

  Result<> Expect(std::string_view token) { return Accept(token) ? Result<>() : Unexpected(); }

  std::unexpected<Failure> Unexpected() const {
    if (token_.empty()) return Fail(400, "The filter expression ends too early");
    return Fail(400, Format("Invalid token '{}' in the filter expression", token_));
  }

  Result<Condition> Chain(Operator op, int depth) {
    Condition chain{op};
    do {
      SANDBOX_LET(operand, op == Operator::kOr ? Chain(Operator::kAnd, depth) : Term(depth));
      chain.operands.push_back(std::move(operand));
    } while (Accept(op == Operator::kOr ? "or" : "and"));
    if (chain.operands.size() == 1) return std::move(chain.operands.front());

    const Column* column = nullptr;
    if (dialect_ == Dialect::kC4c && op == Operator::kOr && !TestsOnly(chain, column)) {
      return Fail(400, "Expression can not converted into ABAP select options");
    }
    return chain;
  }

  Result<Condition> Term(int depth) {
    if (depth > kMaxDepth) return Fail(400, "The filter expression is nested too deeply");
    if (Accept("not")) {
      // `not` binds more tightly than a comparison, which therefore needs brackets.
      if (token_ != "(" && !rest_.starts_with('(')) return Unexpected();
      return Term(depth + 1).transform(Not);
    }
    if (Accept("(")) {
      SANDBOX_LET(inner, Chain(Operator::kOr, depth + 1));
      SANDBOX_TRY(Expect(")"));
      return inner;
    }
    return rest_.starts_with('(') ? Function() : Comparison();
  }

  Result<const Column*> Property(std::string_view name) const {
    SANDBOX_LET(column, FindProperty(table_, name));
    if (!column->filterable) return Fail(400, Format("Property '{}' is not filterable", name));
    return column;
  }

  Result<Condition> Comparison() {
    if (token_.empty()) return Unexpected();
    SANDBOX_LET(column, Property(Take()));
    for (const auto& [word, op] : kComparisons) {
      if (!Accept(word)) continue;
      SANDBOX_LET(value, ParseLiteral(Take(), *column, dialect_));
      const auto* text = std::get_if<std::string>(&value);
      if (dialect_ == Dialect::kC4c && op == Operator::kEq && text && text->contains('*')) {
        return Condition{.op = Operator::kLike, .column = column, .pattern = Split(*text, '*')};
      }
      return Condition{.op = op, .column = column, .value = value};
    }
    return Unexpected();
  }

  Result<Condition> Function() {
    const std::string_view name = Take();
    const bool anywhere = (dialect_ == Dialect::kV2 && name == "substringof") ||
                          (dialect_ == Dialect::kV4 && name == "contains");
    if (!anywhere && name != "startswith" && name != "endswith") {
      return Fail(400, Format("Function '{}' is not supported", name));
    }
    SANDBOX_TRY(Expect("("));
    std::string_view property = Take();
    SANDBOX_TRY(Expect(","));
    std::string_view literal = Take();
    SANDBOX_TRY(Expect(")"));
    if (name == "substringof") std::swap(property, literal);

    SANDBOX_LET(column, Property(property));
    if (column->type != Type::kString) return Fail(400, Format("'{}' is not a string", property));
    SANDBOX_LET(text, Unquote(literal));
    Condition like{.op = Operator::kLike, .column = column, .pattern = {text}};
    if (name != "startswith") like.pattern.insert(like.pattern.begin(), "");
    if (name != "endswith") like.pattern.emplace_back();

    if (!Accept("eq") || Accept("true")) return like;
    SANDBOX_TRY(Expect("false"));
    return Not(like);
  }

  std::string_view token_, rest_;
  const Table& table_;
  Dialect dialect_;
};

}  // namespace

Result<Condition> ParseFilter(std::string_view text, const Table& table, Dialect dialect) {
  return Parser(text, table, dialect).Whole();
}

Result<const Column*> FindProperty(const Table& table, std::string_view name) {
  if (const Column* column = table.Find(name)) return column;
  return Fail(400, Format("Property '{}' not found in the type", name));
}

}  // namespace sandbox::odata
