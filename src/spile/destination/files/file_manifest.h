#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "spile/core/error.h"

namespace spile::files {

/// What a table's folder should hold. It is committed with the rows, before the folder is touched.
struct FileManifest {
  std::optional<std::string> position;
  std::string fingerprint;  ///< Of the files' format.
  int64_t files = 0;
  int64_t bytes = 0;

  /// The latest file's name while it is pending, and its name once delivered.
  std::string waiting;
  std::string name;

  /// If that file replaces all others: the version of its commit.
  std::optional<int64_t> replaces_before;

  std::string ToJson() const;
  static Result<FileManifest> FromJson(const std::string& text);
};

}  // namespace spile::files
