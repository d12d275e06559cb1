#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "spile/core/error.h"
#include "spile/core/text.h"
#include "spile/source/ariba/windows.h"

namespace spile::ariba {

/// How far a chain of jobs has been read. Its text is a slice's checkpoint.
struct Cursor {
  /// The page being read.
  struct Page {
    std::string job;  ///< Empty until it is submitted.
    int64_t files = 0;
    int64_t records = 0;
    bool failed_before = false;  ///< A run has failed on one of its files.
    int64_t file_records = 0;    ///< Those of `records` that are from the file not yet finished.
  };

  std::optional<Window> window;
  Names tokens;  ///< Of every page after the first; the last is this page's.
  Page page;
  int64_t records = 0;           ///< Of earlier pages.
  std::optional<int64_t> total;  ///< The lowest total that any job has announced.
  bool done = false;

  std::string ToText() const;
  static Result<Cursor> FromText(const std::string& text);
};

}  // namespace spile::ariba
