#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sandbox/abap/store.h"
#include "sandbox/finance/layouts.h"

namespace sandbox::finance {

/// The row of BKPF that a row of BSEG belongs to.
std::optional<int> HeaderOf(const abap::Store& headers, const abap::Store& lines, int line);

/// BSID, BSAD, BSIK, BSAK, BSIS and BSAS, which follow BKPF and BSEG. On S/4HANA they are views.
std::vector<abap::Table> ItemTables(const std::shared_ptr<abap::Store>& headers,
                                    const std::shared_ptr<abap::Store>& lines, Release release);

}  // namespace sandbox::finance
