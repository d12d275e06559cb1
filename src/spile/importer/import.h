#pragma once

#include <map>
#include <string>
#include <vector>

#include "spile/core/context.h"
#include "spile/core/error.h"
#include "spile/core/text.h"
#include "spile/project/document.h"

namespace spile::importer {

enum class Outcome { kNotNeeded, kTranslated, kNotTranslated };

/// What became of an activity, a stage or a trigger.
struct Entry {
  std::string pipeline;  ///< Empty for a trigger.
  std::string name;
  std::string type;
  std::string place;
  bool copies = false;
  Outcome outcome = Outcome::kNotNeeded;
  Names details;  ///< The reason, and all that differs from before.
  Names tables;   ///< Each as `JOB.TABLE`.
  Names commands;
};

struct Variable {
  std::string name;
  std::string purpose;
};

struct Report {
  std::vector<Entry> entries;
  std::vector<Variable> variables;  ///< To be set in the environment.
  Names notes;                      ///< On the export as a whole.
};

struct Request {
  Names paths;                                   ///< Files and folders.
  std::map<std::string, std::string> arguments;  ///< Values for what the export leaves open.
};

struct Translation {
  std::string yaml;  ///< Empty if nothing could be translated.
  Report report;
};

/// Turns Data Factory, Synapse, Fabric and Data Fusion definitions into a file that can join the
/// project `existing`, a document as `LoadDocument` gives it, or a null node. Contacts no system.
/// Fails with `kUsage` if the export cannot be read; what cannot be translated is reported.
Result<Translation> Translate(const Request& request, const project::Node& existing,
                              const Context& context);

}  // namespace spile::importer
