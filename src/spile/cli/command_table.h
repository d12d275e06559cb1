#pragma once

#include <vector>

#include "spile/cli/handlers.h"

namespace spile::cli {

inline const Parameter kJson{"--json", Parameter::Kind::kFlag, "Print the result as JSON"};

/// For a command that prints rows. It brings `--json` and `--escape-formulas` with it.
inline const Parameter kFormat{"--format", Parameter::Kind::kOptional,
                               "table (the default), csv or json", "FORMAT"};
inline const Parameter kTables{"TABLES", Parameter::Kind::kRepeated,
                               "Each JOB or JOB.TABLE; all if none is named"};
inline const Parameter kMassDelete{"--allow-mass-delete", Parameter::Kind::kFlag,
                                   "Go on even if a table would lose over a tenth of its rows"};
inline const Parameter kFull{"--full", Parameter::Kind::kFlag,
                             "Read everything, whatever the position"};
inline const Parameter kBackfill{"--backfill", Parameter::Kind::kFlag,
                                 "Add new columns even to a large table, reading it whole"};

Command ProgramCommand();

// Groups that stand beside their handlers.
std::vector<Command> ClusterCommands();
std::vector<Command> ImportCommands();
std::vector<Command> ModelCommands();
std::vector<Command> ServeCommands();
std::vector<Command> SetupCommands();

/// In the order of the help.
std::vector<Command> Commands();

}  // namespace spile::cli
