#pragma once

#include <span>
#include <string_view>

#include "spile/source/abap/table/reader.h"

namespace spile::abap {

/// Whether a constant can stand in OPTIONS, where no literal may span two lines.
bool FitsOptions(std::string_view constant);

/// A `Predicate`'s condition as lines of OPTIONS. A database null counts as the initial value.
Names ToOptions(const Condition& condition, const Definition& definition);

/// The rows whose `key` lies after one stored key and up to another, in the database's order.
Condition InRange(std::span<const Field* const> key, const std::optional<StoredKey>& after,
                  const std::optional<StoredKey>& up_to);

/// Divides `InRange` into conditions that follow each other in key order. The first fixes `depth`
/// columns to those of `after`, so that an index need not pass over the earlier rows with them.
std::vector<Condition> Staircase(std::span<const Field* const> key,
                                 const std::optional<StoredKey>& after,
                                 const std::optional<StoredKey>& up_to, size_t depth);

/// How many leading values two keys share, short of the last. `InRange` tests those for equality.
size_t SharedColumns(const std::optional<StoredKey>& left, const std::optional<StoredKey>& right);

}  // namespace spile::abap
