#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spile/core/condition.h"

namespace spile::odata {

/// Whether a condition gives one value to each of its columns.
bool IsEquality(const Condition& condition);

/// Whether it is an OR of equalities on the same columns.
bool IsList(const Condition& condition);

/// The equality that a `>=` or `<=` includes.
std::optional<Condition> AtBound(Condition test);

bool AllMatch(const Condition& condition, const arrow::RecordBatch& rows);

/// A condition without its constants, such as `Plant = ? AND Day >= ?`. A service's code treats all
/// conditions of one shape alike.
std::string ShapeOf(const Condition& condition);

/// A condition whose constants are chosen so that known rows expose mistakes in running it.
struct TestCase {
  Condition condition;

  /// A flag for each way in which a service might lose rows of this shape, such as by taking `>=`
  /// for `=`. It is set if this test case, or one before it, would show that.
  std::vector<bool> exposes;
};

/// The test case in the shape of `condition` that adds most to `exposed`, which is empty at first.
/// Nothing if the rows of `sample` allow none that adds anything.
std::optional<TestCase> NextTestCase(const Condition& condition, const arrow::RecordBatch& sample,
                                     const std::vector<bool>& exposed);

}  // namespace spile::odata
