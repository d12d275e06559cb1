#pragma once

#include <string>

#include "spile/http/settings.h"

namespace spile::http {

/// The `sap-language` that requests carry, from the parameters or the URL; empty if none.
std::string LanguageOf(const Settings& settings);

}  // namespace spile::http
