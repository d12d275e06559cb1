#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "spile/importer/session.h"
#include "spile/importer/unknowns.h"
#include "spile/importer/value.h"

namespace spile::importer {

/// Provides the functions that depend on where they are called, such as `item()`, by their names in
/// lower case.
using Scope = std::function<std::optional<Value>(const std::string&, std::span<const Value>)>;

/// Replaces Data Factory's `@` expressions throughout `value`. What cannot be evaluated becomes an
/// unknown. Warnings go into `notes`.
Value Resolve(const Value& value, const Scope& scope, Session& session, Names& notes);

/// The same for the `[...]` expressions of an ARM template.
Value ResolveArm(const Value& value, const Scope& scope, Session& session);

/// Calls one of the functions that Data Factory and ARM share, by its name in lower case. An error
/// is a clause that follows the function's name.
Result<Value> CallFunction(const std::string& name, std::span<const Value> arguments,
                           Unknowns& unknowns, Names& notes);

/// An opaque value for anything that is computed from `text`, which has unknowns.
Value DeriveOpaque(std::string_view text, Unknowns& unknowns);

}  // namespace spile::importer
