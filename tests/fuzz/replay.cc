// Runs each target on its files in the folder that the argument names.

#include <filesystem>
#include <iostream>

#include "spile/settings/files.h"
#include "target.h"

int main(int argc, char** argv) {
  using namespace spile::fuzz;
  Require(argc == 2, "name the folder of inputs");
  for (const auto& [name, target] : Targets()) {
    for (const auto& file : std::filesystem::directory_iterator(argv[1] + ("/" + name))) {
      std::cerr << file.path().string() << '\n';
      const bool accepted = target(Must(spile::settings::ReadFile(file.path(), 1)));
      // Otherwise a change of format would leave the fuzzer at the parser's door.
      Require(accepted || !file.path().filename().string().starts_with("seed"),
              "a seed must be accepted");
    }
  }
}
