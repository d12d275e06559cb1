#pragma once

#include <string>

#include "sandbox/abap/table.h"
#include "sandbox/base/result.h"

namespace sandbox {

/// The table that a JSON document defines, as docs/reference/sandbox.md describes it.
Result<abap::Table> ReadTableDefinition(const std::string& document);

}  // namespace sandbox
