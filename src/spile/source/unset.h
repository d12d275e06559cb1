#pragma once

#include <string>

#include "spile/core/condition.h"

namespace spile {

/// Asks for the rows that have no value at the source. Unlike a plain `IS NULL`, it may overlook
/// values that only become null in the copy, such as impossible dates, which SAP cannot search for.
inline Condition Unset(std::string column) {
  return {Condition::Op::kIsNull, std::move(column), "unset"};
}

inline bool AsksForUnset(const Condition& leaf) { return leaf == Unset(leaf.column); }

}  // namespace spile
