#pragma once

#include <string>

#include "sandbox/system/control_support.h"

namespace sandbox::control {

/// The controls of any table's rows and of the system as a whole. Null for another route.
Action FindDataAction(const std::string& route);

/// Changes orders, and writes a DEBI document for each customer whose stamp that moves.
Result<Touched> ApplyWithChangeDocuments(State& state, const Change& change);

}  // namespace sandbox::control
