#pragma once

#include <string>

#include "sandbox/system/control_support.h"

namespace sandbox::control {

/// The controls of the finance company and its purchasing. Null for another route.
Action FindFinanceAction(const std::string& route);

}  // namespace sandbox::control
