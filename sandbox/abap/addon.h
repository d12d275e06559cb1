#pragma once

#include <string>
#include <string_view>

#include "sandbox/abap/function.h"

namespace sandbox::abap {

/// Answers a request to spile's add-on, as docs/reference/abap-wire-format.md describes it.
Outcome<std::string> CallAddon(Session& session, std::string_view request);

/// The add-on's remote-enabled function.
Function AddonFunction();

}  // namespace sandbox::abap
