#include "spile/source/abap/read_table/open_sql.h"

#include <algorithm>
#include <compare>
#include <map>

#include "spile/core/surrogates.h"

namespace spile::abap {
namespace {

using Op = Condition::Op;

/// In characters, of which UTF-8 never has more than bytes.
constexpr size_t kLineLength = 72;

/// How a field's initial value compares with a constant.
std::weak_ordering CompareInitial(const Field& field, const std::string& constant) {
  switch (field.storage()) {
    case StorageType::kText:
    case StorageType::kString:
    case StorageType::kUtcLong:
      return std::string() <=> constant;
    case StorageType::kDigits:
    case StorageType::kDate:
    case StorageType::kTime:
    case StorageType::kBytes:
      return std::string(constant.size(), '0') <=> constant;
    default:
      if (constant.find_first_of("123456789") >= constant.find('E')) {
        return std::weak_ordering::equivalent;
      }
      return constant.starts_with('-') ? std::weak_ordering::greater : std::weak_ordering::less;
  }
}

bool InitialSatisfies(const Field& field, Op op, const std::string& constant) {
  if (op == Op::kLike || op == Op::kNotLike) return op == Op::kNotLike;
  const std::weak_ordering order = CompareInitial(field, constant);
  if (order == 0) return op == Op::kEqual || op == Op::kLessEqual || op == Op::kGreaterEqual;
  return op == Op::kNotEqual ||
         (op != Op::kEqual && (order < 0) == (op == Op::kLess || op == Op::kLessEqual));
}

void AddLeaf(const Condition& leaf, const Field& field, Names& tokens) {
  static const std::map<Op, const char*> signs = {{Op::kEqual, "="},   {Op::kNotEqual, "<>"},
                                                  {Op::kLess, "<"},    {Op::kLessEqual, "<="},
                                                  {Op::kGreater, ">"}, {Op::kGreaterEqual, ">="},
                                                  {Op::kLike, "LIKE"}, {Op::kNotLike, "NOT LIKE"}};
  const Op op = leaf.op == Op::kIsNull      ? Op::kEqual
                : leaf.op == Op::kIsNotNull ? Op::kNotEqual
                                            : leaf.op;
  Names own = {field.name, signs.at(op), Quote(leaf.value)};
  if ((op == Op::kLike || op == Op::kNotLike) && leaf.value.contains('\\')) {
    own.insert(own.end(), {"ESCAPE", "'\\'"});
  }
  // A null is read as the initial value, yet fails every comparison.
  if (!field.key && InitialSatisfies(field, op, leaf.value)) {
    own.insert(own.begin(), "(");
    own.insert(own.end(), {"OR", field.name, "IS NULL", ")"});
  }
  tokens.append_range(own);
}

void AddTokens(const Condition& condition, const Definition& definition, Names& tokens) {
  if (!condition.IsJunction()) return AddLeaf(condition, definition.At(condition.column), tokens);
  for (const Condition& operand : condition.operands) {
    if (&operand != condition.operands.data()) {
      tokens.emplace_back(condition.op == Op::kAnd ? "AND" : "OR");
    }
    if (operand.IsJunction()) tokens.emplace_back("(");
    AddTokens(operand, definition, tokens);
    if (operand.IsJunction()) tokens.emplace_back(")");
  }
}

/// `A >= a AND (A > a OR ...)`, which an index serves, with `last` for the last field.
Condition CompareKey(std::span<const Field* const> key, std::span<const std::string> values,
                     Op strict, Op loose, Op last) {
  const std::string& name = key.front()->name;
  if (key.size() == 1) return {last, name, values.front()};
  return AllOf({{loose, name, values.front()},
                AnyOf({{strict, name, values.front()},
                       CompareKey(key.subspan(1), values.subspan(1), strict, loose, last)})});
}

Condition HasPrefix(std::span<const Field* const> key, const StoredKey& values, size_t columns) {
  std::vector<Condition> equalities;
  equalities.reserve(columns);
  for (size_t i = 0; i < columns; ++i) equalities.push_back({Op::kEqual, key[i]->name, values[i]});
  return AllOf(std::move(equalities));
}

}  // namespace

bool FitsOptions(std::string_view constant) {
  return Quote(constant).size() <= kLineLength && !HasSurrogate(constant) &&
         std::ranges::none_of(constant, [](unsigned char c) { return c < ' '; });
}

Names ToOptions(const Condition& condition, const Definition& definition) {
  Names tokens;
  AddTokens(condition, definition, tokens);
  Names lines;
  for (const std::string& token : tokens) {
    if (lines.empty() || lines.back().size() + 1 + token.size() > kLineLength) {
      lines.push_back(token);
    } else {
      lines.back() += " " + token;
    }
  }
  return lines;
}

size_t SharedColumns(const std::optional<StoredKey>& left, const std::optional<StoredKey>& right) {
  if (!left || !right) return 0;
  return std::mismatch(left->begin(), left->end() - 1, right->begin()).first - left->begin();
}

Condition InRange(std::span<const Field* const> key, const std::optional<StoredKey>& after,
                  const std::optional<StoredKey>& up_to) {
  const size_t shared = SharedColumns(after, up_to);
  const auto rest = [&](const StoredKey& bound) { return std::span(bound).subspan(shared); };
  std::vector<Condition> parts;
  if (after) {
    parts.push_back(HasPrefix(key, *after, shared));
    parts.push_back(CompareKey(key.subspan(shared), rest(*after), Op::kGreater, Op::kGreaterEqual,
                               Op::kGreater));
  }
  if (up_to)
    parts.push_back(
        CompareKey(key.subspan(shared), rest(*up_to), Op::kLess, Op::kLessEqual, Op::kLessEqual));
  return AllOf(std::move(parts));
}

std::vector<Condition> Staircase(std::span<const Field* const> key,
                                 const std::optional<StoredKey>& after,
                                 const std::optional<StoredKey>& up_to, size_t depth) {
  const Condition range = InRange(key, after, up_to);
  const size_t shared = SharedColumns(after, up_to);
  if (!after || depth <= shared) return {range};
  std::vector<Condition> steps;
  for (size_t i = depth + 1; i-- > shared;) {
    const Op op = i == depth ? Op::kGreaterEqual : Op::kGreater;
    steps.push_back(AllOf({HasPrefix(key, *after, i), {op, key[i]->name, (*after)[i]}, range}));
  }
  return steps;
}

}  // namespace spile::abap
