#pragma once

#include <array>
#include <string_view>

#include "sandbox/base/result.h"
#include "sandbox/data/condition.h"
#include "sandbox/odata/service.h"

namespace sandbox::odata {

inline constexpr std::array<std::pair<std::string_view, Operator>, 6> kComparisons{{
    {"eq", Operator::kEq},
    {"ne", Operator::kNe},
    {"lt", Operator::kLt},
    {"le", Operator::kLe},
    {"gt", Operator::kGt},
    {"ge", Operator::kGe},
}};

/// Parses a $filter. As in Gateway, a comparison has a property on its left and a literal on its
/// right. The result points into `table`.
Result<Condition> ParseFilter(std::string_view text, const Table& table, Dialect dialect);

Result<const Column*> FindProperty(const Table& table, std::string_view name);

}  // namespace sandbox::odata
