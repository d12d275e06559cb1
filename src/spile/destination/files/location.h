#pragma once

#include <string>

#include "spile/destination/files/format.h"
#include "spile/destination/located_table.h"

namespace spile::files {

/// How DuckDB reads the files in `folder`. Fails if their format changes values.
Result<Location> LocateFiles(const std::string& folder, const FileFormat& format,
                             const arrow::Schema& schema);

}  // namespace spile::files
