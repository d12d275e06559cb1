#pragma once

#include <functional>
#include <vector>

#include "spile/model/expression.h"

namespace spile::model {

using FieldTest = std::function<bool(const Names& path)>;

/// Of the fields that pass `is_stored_amount`, those that make the value wrong if their currency
/// has other than two decimals.
Result<std::vector<Names>> UnscaledIn(const Expression& expression,
                                      const FieldTest& is_stored_amount, sql::Database& database);

}  // namespace spile::model
