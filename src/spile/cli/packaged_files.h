#pragma once

// The texts of files in packaging/, whose CMakeLists.txt defines them.
namespace spile::cli {

extern const char kBashCompletion[];
extern const char kZshCompletion[];
extern const char kFishCompletion[];

}  // namespace spile::cli
