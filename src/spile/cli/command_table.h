#pragma once

#include <vector>

#include "spile/cli/handlers.h"

namespace spile::cli {

struct Command {
  Syntax syntax;
  Handler* handler;  ///< Null for one that only groups others.
};

inline const Parameter kJson{"--json", Parameter::Kind::kFlag, "Print the result as JSON"};
inline const Parameter kFormat{"--format", Parameter::Kind::kOptional,
                               "table (the default), csv or json", "FORMAT"};
inline const Parameter kEscape{"--escape-formulas", Parameter::Kind::kFlag,
                               "In CSV, put ' before text that a spreadsheet would run"};

Syntax ProgramSyntax();

// Groups that stand beside their handlers.
std::vector<Command> ImportCommands();
std::vector<Command> ModelCommands();
std::vector<Command> ServeCommands();
std::vector<Command> SetupCommands();

/// In the order of the help.
std::vector<Command> Commands();

}  // namespace spile::cli
