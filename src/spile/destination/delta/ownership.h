#pragma once

#include <string>
#include <string_view>

#include "spile/core/text.h"
#include "spile/storage/storage.h"

namespace spile::delta {

/// The files in `folder` that a reader of it would take for a table's rows.
Result<Names> DataFilesIn(Storage& folder);

/// The refusal to write to `folder`, which holds `what`.
std::unexpected<Error> ForeignTable(const Storage& folder, std::string_view what, bool adoptable);

}  // namespace spile::delta
