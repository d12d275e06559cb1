#pragma once

#include <set>
#include <vector>

#include "spile/core/condition.h"

namespace spile::odata {

/// Tests to send. Some may be lists whose values are sent one by one.
struct Choice {
  std::vector<Condition> tests;
  std::set<size_t> split;
  bool whole = true;  ///< No test was left out.

  /// Has the test at `index` sent value by value, if it is a list and that takes few enough reads.
  bool Split(size_t index);

  /// The same with more tests.
  Choice With(const std::vector<Condition>& more) const;

  /// The tests, with each combination of values in turn.
  std::vector<std::vector<Condition>> Variants() const;
};

}  // namespace spile::odata
