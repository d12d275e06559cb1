#pragma once

#include <span>
#include <string>

#include "spile/importer/unknowns.h"
#include "spile/importer/value.h"

namespace spile::importer {

/// Calls one of the functions that Data Factory and ARM share, by its name in lower case. An error
/// is a clause that follows the function's name.
Result<Value> CallFunction(const std::string& name, std::span<const Value> arguments,
                           Unknowns& unknowns, Names& notes);

/// An opaque value for anything that is computed from `text`, which has unknowns.
Value DeriveOpaque(std::string_view text, Unknowns& unknowns);

}  // namespace spile::importer
