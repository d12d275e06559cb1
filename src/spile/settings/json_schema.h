#pragma once

#include <string>

#include "spile/settings/keys.h"

namespace spile::settings {

/// The JSON Schema of a file with these keys. It also holds what the console's forms and the
/// manual's tables need, as docs/reference/api.md describes.
std::string JsonSchema(const KeyList& keys);

}  // namespace spile::settings
