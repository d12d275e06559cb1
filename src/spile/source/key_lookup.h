#pragma once

#include <span>

#include "spile/source/source.h"

namespace spile {

/// Reads the rows of `query` whose `columns`, which it must include, hold one of `values`. Each
/// such row comes at least once and no other does, even if the source ignores the condition.
Status ReadByValues(SourceObject& object, const Query& query, const Names& columns,
                    std::span<const Key> values, const PageSink& sink, const Context& context);

/// Conditions that together match `values`, each small enough for one request.
std::vector<Condition> ValueConditions(const Capabilities& capabilities, const Names& columns,
                                       std::span<const Key> values);

}  // namespace spile
