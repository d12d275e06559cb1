#pragma once

#include "spile/core/budget.h"
#include "spile/project/document.h"

namespace spile::project {

/// Reads a size such as "512MB" or "4GB".
Result<int64_t> ParseMemory(std::string_view text);

KeyList BudgetKeys(Budget& budget);

/// The section `budget`, overridden by the environment. What neither sets is zero.
Result<Budget> ReadBudget(const Node& section, const std::string& folder);

}  // namespace spile::project
