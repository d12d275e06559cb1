#pragma once

#include <optional>
#include <vector>

#include "spile/model/plan/plan.h"

namespace spile::model::plan {

/// If a query does nothing but sum and count the rows of one source by groups, the columns that
/// tell a group. More rows in the source then add their own result to the old one.
std::optional<std::vector<size_t>> GroupsOfSums(const Plan& plan);

}  // namespace spile::model::plan
