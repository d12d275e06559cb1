#pragma once

#include <vector>

#include "spile/cli/arguments.h"

namespace spile::cli {

/// Answers `spile __complete WORD...`, which the scripts in packaging/completions call. Prints what
/// the last of `words` may become, each with a tab and its meaning, and returns 0; or returns 1 if
/// that word is a path, which the shell completes. It resolves no secret and contacts no system.
int PrintCompletions(const Command& program, const std::vector<Command>& commands,
                     const Names& words);

}  // namespace spile::cli
