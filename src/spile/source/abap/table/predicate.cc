#include "spile/source/abap/table/predicate.h"

#include <algorithm>
#include <optional>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/core/column_builder.h"
#include "spile/core/surrogates.h"
#include "spile/source/unset.h"

namespace spile::abap {
namespace {

using Op = Condition::Op;
using Id = arrow::Type::type;

Condition Never() { return {.op = Op::kOr}; }
Condition Truth(bool holds) { return holds ? Condition{} : Never(); }
Predicate Unknown() { return {.pushdown = Pushdown::kPartial}; }

Condition Every(std::vector<Condition> operands) {
  return std::ranges::any_of(operands, MatchesNone) ? Never() : AllOf(std::move(operands));
}

/// The stored values that are at least, and at most, some copied value.
struct Bounds {
  Condition at_least;
  Condition at_most;
};

/// For a copied value that is `stored` if `exact`, and otherwise lies just above it.
Bounds FromFloor(const Field& field, const std::string& stored, bool exact) {
  return {{exact ? Op::kGreaterEqual : Op::kGreater, field.name, stored},
          {Op::kLessEqual, field.name, stored}};
}

Condition Compare(Op op, const Bounds& bounds) {
  const auto& [at_least, at_most] = bounds;
  Condition equal = Every({at_least, at_most});
  if (!at_least.IsJunction() && !at_most.IsJunction() && at_least.value == at_most.value) {
    const bool closed = at_least.op == Op::kGreaterEqual && at_most.op == Op::kLessEqual;
    equal = closed ? Condition{Op::kEqual, at_least.column, at_least.value} : Never();
  }
  switch (op) {
    case Op::kEqual:
      return equal;
    case Op::kNotEqual:
      return Negate(equal);
    case Op::kLess:
      return Negate(at_least);
    case Op::kLessEqual:
      return at_most;
    case Op::kGreater:
      return Negate(at_most);
    default:
      return at_least;
  }
}

Bounds NumberBounds(const Field& field, Int128 least, Int128 most) {
  return {CompareNumber(field, Op::kGreaterEqual, least),
          CompareNumber(field, Op::kLessEqual, most)};
}

bool IsPrintableAscii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

/// The length that ABAP sees.
int64_t Utf16Length(std::string_view text) { return std::ssize(ToUtf16(text)); }

bool IsEquality(Op op) { return op == Op::kEqual || op == Op::kNotEqual; }

Predicate LikeText(const Condition& leaf, const Field& field) {
  std::string pattern;
  bool exact = true;
  for (size_t i = 0; i < leaf.value.size(); ++i) {
    const char c = leaf.value[i];
    if (c == '\\') {
      pattern += EscapeLike(i + 1 < leaf.value.size() ? leaf.value.substr(++i, 1) : "\\");
    } else {
      // Databases differ on whether `_` matches padding, or a whole surrogate pair.
      exact = exact && c != '_';
      pattern += c == '_' ? '%' : c;
    }
  }
  const std::string_view stem =
      std::string_view(pattern).substr(0, pattern.find_last_not_of('%') + 1);
  const bool likeable = field.storage() == StorageType::kText || field.type == "NUMC";
  if (!likeable || stem.empty() || stem.ends_with(' ') || Utf16Length(pattern) > 2 * field.length ||
      (!exact && leaf.op == Op::kNotLike)) {
    return Unknown();
  }
  return {{leaf.op, field.name, pattern}, exact ? Pushdown::kExact : Pushdown::kPartial};
}

/// NUMC, and dates and times kept as text. ABAP would pad a short constant on the left.
Predicate CompareDigits(const Condition& leaf, const Field& field) {
  std::string digits = leaf.value;
  const bool whole = std::ssize(digits) == field.length;
  const bool any_characters =
      field.storage() != StorageType::kDigits && whole && !digits.ends_with(' ');
  if (digits.empty() || !IsPrintableAscii(digits) ||
      !(any_characters || std::ranges::all_of(digits, IsDigit))) {
    return Unknown();
  }
  const bool shorter = std::ssize(digits) < field.length;
  digits.resize(field.length, '0');
  if (!shorter) return {Compare(leaf.op, FromFloor(field, digits, whole))};
  if (IsEquality(leaf.op)) return Unknown();  // Only a damaged value is so short.
  return {
      Compare(leaf.op, {{Op::kGreaterEqual, field.name, digits}, {Op::kLess, field.name, digits}})};
}

Predicate CompareText(const Condition& leaf, const Field& field) {
  if (leaf.op == Op::kLike || leaf.op == Op::kNotLike) return LikeText(leaf, field);
  const std::string& text = leaf.value;
  const StorageType storage = field.storage();
  if (storage != StorageType::kText && storage != StorageType::kString)
    return CompareDigits(leaf, field);
  if (storage == StorageType::kString && text.ends_with(' ')) return Unknown();
  if (IsEquality(leaf.op)) {
    if (Utf16Length(text) > field.length || text.ends_with(' ')) {
      return {Truth(leaf.op == Op::kNotEqual)};
    }
    return {{leaf.op, field.name, text}};
  }
  // Beyond ASCII, the order of a database's encoding need not be that of UTF-8.
  if (!IsPrintableAscii(text)) return Unknown();
  std::string stored = text.substr(0, field.length);
  stored.erase(stored.find_last_not_of(' ') + 1);
  return {Compare(leaf.op, FromFloor(field, stored, stored == text))};
}

/// The stored values that may be a date or time.
Condition Possible(const Field& field, const Column& column) {
  const auto between = [&](const char* first, const char* last) {
    return AllOf({{Op::kGreaterEqual, field.name, first}, {Op::kLessEqual, field.name, last}});
  };
  if (column.time_of_day) return between("000000", "240000");
  if (field.storage() == StorageType::kDate) return between("00010101", "99991231");
  if (field.storage() == StorageType::kUtcLong) return {Op::kIsNotNull, field.name};
  const Int128 unit = PowerOfTen(field.decimals);
  return Compare(Op::kEqual,
                 NumberBounds(field, 10'101'000'000 * unit, 99'991'231'235'960 * unit - 1));
}

Bounds TimeBounds(const std::string& value, const Field& field, const Column& column) {
  if (column.time_of_day) {
    return FromFloor(field, ReplaceAll(value.substr(0, 8), ":", ""), value.size() == 8);
  }
  const Micros instant = ParseTimestamp(value).micros;
  const std::string seconds = FormatStamp(instant);
  if (field.storage() == StorageType::kDate) return FromFloor(field, seconds.substr(0, 8), true);
  // One microsecond in the copy stands for every stored value within it.
  const std::string micros = Format(".{:06}", (instant - kFirstInstant) % kSecond);
  if (field.storage() == StorageType::kUtcLong) {
    const std::string text = ReplaceAll(FormatTimestamp(instant).substr(0, 19), "T", " ") + micros;
    return {{Op::kGreaterEqual, field.name, text + "0"}, {Op::kLessEqual, field.name, text + "9"}};
  }
  const Scaled floor = ParseScaled(seconds + micros, field.decimals).value_or(Scaled{});
  Int128 least = floor.value + (floor.exact ? 0 : 1);
  if (instant % kDay == 0 && instant > kFirstInstant) {
    const std::string eve = FormatStamp(instant - kDay).substr(0, 8);  // Its 24:00 is this instant.
    least = ParseScaled(eve + "240000", field.decimals).value_or(floor).value;
  }
  return NumberBounds(field, least, floor.value + PowerOfTen(std::max(field.decimals - 6, 0)) - 1);
}

Predicate CompareTime(const Condition& leaf, const Field& field, const Column& column) {
  if (leaf.op == Op::kLike || leaf.op == Op::kNotLike) return Unknown();
  const Pushdown pushdown =
      field.storage() == StorageType::kUtcLong ? Pushdown::kExact : Pushdown::kExactForValid;
  const Condition possible = Possible(field, column);
  if (leaf.op == Op::kIsNull) {
    // Impossible dates sort among possible ones, so no range finds them.
    return pushdown == Pushdown::kExact || AsksForUnset(leaf)
               ? Predicate{Negate(possible), pushdown}
               : Unknown();
  }
  if (leaf.op == Op::kIsNotNull) return {possible, pushdown};
  const Condition compared = Compare(leaf.op, TimeBounds(leaf.value, field, column));
  if (leaf.op == Op::kEqual)
    return {compared, field.storage() == StorageType::kPacked ? pushdown : Pushdown::kExact};
  return {Every({compared, possible}), pushdown};
}

/// The client's column holds one value, so its condition is decided here.
bool HoldsForClient(const Condition& leaf, const Column& column, const std::string& client) {
  ColumnBuilder builder(column.type);
  if (!builder.AppendText(client)) builder.AppendNull();
  const auto row = arrow::RecordBatch::Make(arrow::schema({arrow::field(column.name, column.type)}),
                                            1, {builder.Finish().value()});
  return Evaluate(leaf, *row).front();
}

Predicate TranslateLeaf(const Condition& leaf, const Target& target) {
  const Field& field = target.definition.At(leaf.column);
  const Column& column = target.columns[&field - target.definition.fields.data()];
  if (field.name == target.definition.client_field) {
    return {Truth(HoldsForClient(leaf, column, target.client))};
  }
  if (!column.filterable) return Unknown();
  const Id id = column.type->id();
  if (column.time_of_day || id == Id::DATE32 || id == Id::TIMESTAMP) {
    return CompareTime(leaf, field, column);
  }
  if (leaf.op == Op::kIsNull || leaf.op == Op::kIsNotNull) return {Truth(leaf.op != Op::kIsNull)};
  if (id == Id::STRING) return CompareText(leaf, field);
  if (id == Id::BINARY && std::ssize(leaf.value) == 2 * field.length) {
    return {{leaf.op, field.name, Upper(leaf.value)}};
  }
  const auto floor =
      IsExactNumber(*column.type) ? ParseScaled(leaf.value, field.decimals) : std::nullopt;
  if (!floor) return Unknown();
  const Int128 ceiling = floor->value + (floor->exact ? 0 : 1);
  return {Compare(leaf.op, NumberBounds(field, ceiling, floor->value))};
}

/// The add-on, like ABAP SQL, takes only so large a condition.
constexpr int kMaxNodes = 1800;

int CountNodes(const Condition& condition) {
  int nodes = 1;
  for (const Condition& operand : condition.operands) nodes += CountNodes(operand);
  return nodes;
}

bool CanSend(const Condition& condition, const Target& target) {
  // Pool and cluster tables take no ESCAPE.
  const bool like = condition.op == Op::kLike || condition.op == Op::kNotLike;
  if (like && condition.value.contains('\\') && target.definition.IsPooled()) return false;
  return target.can_send(condition.value) &&
         std::ranges::all_of(condition.operands,
                             [&](const Condition& operand) { return CanSend(operand, target); });
}

}  // namespace

Condition CompareNumber(const Field& field, Op op, Int128 number) {
  Int128 most = PowerOfTen(std::clamp(field.length, 1, kMaxPrecision)) - 1;
  Int128 least = -most;
  if (field.storage() == StorageType::kInteger) {
    const int bits = field.type == "INT8" ? 63 : field.type == "INT4" ? 31 : 15;
    most = field.type == "INT1" ? 255 : (Int128{1} << bits) - 1;
    least = field.type == "INT1" ? 0 : -most - 1;
  }
  if (number >= least && number <= most) {
    return {op, field.name, FormatScaled(number, field.decimals)};
  }
  if (IsEquality(op)) return Truth(op == Op::kNotEqual);
  return Truth((op == Op::kLess || op == Op::kLessEqual) == (number > most));
}

Predicate ToPredicate(const Condition& condition, const Target& target) {
  if (!condition.IsJunction()) {
    Predicate leaf = TranslateLeaf(condition, target);
    return CanSend(leaf.condition, target) ? leaf : Unknown();
  }
  std::vector<Condition> operands;
  Pushdown pushdown = Pushdown::kExact;
  for (const Condition& operand : condition.operands) {
    Predicate part = ToPredicate(operand, target);
    operands.push_back(std::move(part.condition));
    pushdown = std::min(pushdown, part.pushdown);
  }
  Condition joined =
      condition.op == Op::kAnd ? Every(std::move(operands)) : AnyOf(std::move(operands));
  return CountNodes(joined) > kMaxNodes ? Unknown() : Predicate{std::move(joined), pushdown};
}

}  // namespace spile::abap
