#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "spile/core/error.h"
#include "spile/core/text.h"

namespace spile::settings {

/// `path` as seen from `folder`, absolute and with no trailing slash. `~/` is the home folder.
std::string AbsolutePath(std::string_view folder, std::string_view path);

bool Exists(const std::string& path);

/// The names in a folder, sorted, less hidden ones; none if there is no such folder.
Result<Names> NamesInFolder(const std::string& folder);

/// Fails with `kUsage`, in words that follow the file's name, if it cannot be read or is too long.
Result<std::string> ReadFile(const std::string& path, size_t max_mebibytes);

/// Whether `text` is UTF-8 without a NUL.
bool IsText(std::string_view text);

}  // namespace spile::settings
