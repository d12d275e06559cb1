#pragma once

#include <string_view>

#include "spile/destination/database/dialect.h"

namespace spile::database {

// Encodes the values that a database cannot hold. Nested values become JSON. A NUL in text becomes
// `kNulSymbol`. If the text already holds either symbol, `kEscapeSymbol` is put before it.

inline constexpr std::string_view kNulSymbol = "\u2400";
inline constexpr std::string_view kEscapeSymbol = "\u241B";

/// Whether a product without NUL stores `text` changed.
bool NeedsEscape(std::string_view text);

/// The types of the columns after `Pack`.
Schema PackedSchema(const arrow::Schema& schema, const Dialect& dialect);

Result<Batch> Pack(const Batch& batch, const Dialect& dialect);

/// Reverses `Pack`. Fails with `kData` if someone has stored a value that `schema` cannot hold.
Result<Batch> Unpack(const Batch& batch, const Schema& schema, const Dialect& dialect);

}  // namespace spile::database
