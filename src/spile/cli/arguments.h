#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "spile/core/error.h"
#include "spile/core/text.h"

namespace spile::cli {

/// An option if its name starts with `--`, and otherwise an argument by position.
struct Parameter {
  enum class Kind { kFlag, kOptional, kRequired, kRepeated };

  std::string name;
  Kind kind;
  std::string help;
  std::string value_name;  ///< Stands for an option's value in the help.
};

struct Call;

/// Prints its results and returns the exit code; or fails, having printed no JSON document.
using Handler = Result<int>(const Call&);

struct Command {
  bool Takes(std::string_view parameter) const {
    return std::ranges::contains(parameters, parameter, &Parameter::name);
  }

  std::string name;  ///< Such as "run", or "position set", which must follow "position".
  std::string summary;
  std::vector<Parameter> parameters;
  Names examples;
  Handler* handler = nullptr;  ///< Null for a command that only groups others.
};

struct Arguments {
  std::string command;
  std::map<std::string, Names> values;  ///< By the names of the parameters that were given.
  std::optional<std::string> help;      ///< To be shown instead of running anything.

  bool Has(const std::string& name) const { return values.contains(name); }
  Names All(const std::string& name) const { return Has(name) ? values.at(name) : Names(); }
  std::string One(const std::string& name, const std::string& fallback = "") const {
    return Has(name) ? values.at(name).back() : fallback;
  }
};

/// The options of `program` may stand before or after the command. The command is empty if none
/// was given, and `help` then holds the program's.
Result<Arguments> ParseArguments(const Command& program, const std::vector<Command>& commands,
                                 const Names& words);

/// Answers `spile __complete WORD...`, which the scripts in packaging/completions call. Prints what
/// the last of `words` may become, each with a tab and its meaning, and returns 0; or returns 1 if
/// that word is a path, which the shell completes. It resolves no secret and contacts no system.
int PrintCompletions(const Command& program, const std::vector<Command>& commands,
                     const Names& words);

}  // namespace spile::cli
