#pragma once

#include <string>

#include "spile/settings/keys.h"

namespace spile::project {

/// The sections of a project file. Through them, every key can be reached.
const settings::KeyList& Sections();

/// Its JSON Schema.
std::string ProjectSchema();

/// Whether the value of `key`, in a map called `map`, is a secret or may hold one.
bool MayHoldSecret(std::string_view map, std::string_view key);

}  // namespace spile::project
