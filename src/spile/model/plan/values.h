#pragma once

#include <span>

#include <nlohmann/json_fwd.hpp>

#include "spile/model/plan/plan.h"

// The expressions of a plan. These functions let the JSON library throw on an unforeseen shape.
namespace spile::model::plan {

using PlanNode = nlohmann::json;

/// The elements of a list that the plan leaves out when it is empty.
const PlanNode& ListAt(const PlanNode& node, const char* key);

/// `input` has the columns that the expression can refer to.
Flow FlowOf(const PlanNode& expression, std::span<const Step::Column> input, const Facts& facts);

/// Adds to `flow` another that may take its place.
void Unite(Flow& flow, const Flow& other);

/// Whether an aggregate counts rows, or sums integers or decimals, with each row's share its own.
bool IsExactSum(const PlanNode& aggregate);

/// Nothing unless the expression is a column, perhaps cast to a type without parameters.
std::optional<Copy> CopyOf(const PlanNode& expression, size_t input = 0);

}  // namespace spile::model::plan
