#pragma once

#include <span>
#include <string>

#include "spile/core/condition.h"
#include "spile/source/abap/table/dictionary.h"

namespace spile::abap {

/// How closely a condition that SAP runs follows the one that was asked for.
enum class Pushdown {
  kPartial,        ///< Part of it is left to the reader of the rows.
  kExactForValid,  ///< It differs only on impossible dates and times, which are null in the copy.
  kExact,
};

/// A condition on stored values, in which `IS NULL` means the type's initial value and every
/// constant fits its field. An OR of nothing, which matches no row, stands only alone.
struct Predicate {
  Condition condition;
  Pushdown pushdown = Pushdown::kExact;
};

inline bool MatchesNone(const Condition& condition) {
  return condition.op == Condition::Op::kOr && condition.operands.empty();
}

/// What a condition is translated for.
struct Target {
  const Definition& definition;
  std::span<const Column> columns;  ///< One for each field.
  std::string client;

  /// Whether the reader can send a constant.
  bool (*can_send)(std::string_view constant);
};

/// Translates a bound condition on copied values. The result matches every row that `condition`
/// does.
Predicate ToPredicate(const Condition& condition, const Target& target);

/// `field op number`, for a count of the field's smallest unit that need not fit the field.
Condition CompareNumber(const Field& field, Condition::Op op, Int128 number);

}  // namespace spile::abap
