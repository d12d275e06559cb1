#pragma once

#include <string>

#include "spile/destination/common.h"
#include "spile/destination/files/format.h"
#include "spile/stage/part.h"

namespace spile::files {

/// ".parquet" or ".csv".
std::string ExtensionOf(const FileFormat& format);

/// Differs for formats whose files differ.
std::string Fingerprint(const FileFormat& format);

/// Writes all of `rows` into one new file, in constant memory, and returns its size.
Result<int64_t> WriteFile(Storage& storage, const std::string& path, const FileFormat& format,
                          const Schema& schema, const BatchSource& rows);

}  // namespace spile::files
