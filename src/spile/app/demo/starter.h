#pragma once

#include <string>

#include "spile/core/error.h"

// Projects to start from. Neither function overwrites a file that a person wrote.
namespace spile::app {

inline constexpr char kDemoTemplate[] = "customer-delivery";

/// Writes a commented `spile.yaml` into `folder`, and returns its path.
Result<std::string> InitProject(const std::string& folder);

/// Writes a project that reads the sandbox at `url` into `folder`, which must be empty or hold such
/// a project, unedited. The model of `kDemoTemplate` that an earlier demo added is removed.
Status WriteDemoProject(const std::string& folder, const std::string& url);

}  // namespace spile::app
