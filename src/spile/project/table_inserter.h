#pragma once

#include <optional>
#include <string>

#include "spile/core/error.h"

// Adding tables to a file that a person wrote, with its comments and layout kept.
namespace spile::project {

/// `text` with the YAML map `entries` after the last table of `job`. Nothing if that would change
/// anything else, as it does where the tables stand in braces or are shared through an anchor.
std::optional<std::string> InsertTables(const std::string& text, const std::string& job,
                                        const std::string& entries);

/// Replaces a file whole or not at all. It keeps its permissions, and a link to it stays a link.
Status RewriteFile(const std::string& path, const std::string& text);

}  // namespace spile::project
