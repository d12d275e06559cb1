#pragma once

#include <span>
#include <vector>

#include "spile/importer/session.h"

namespace spile::importer {

bool IsArmParameterFile(const Value& document);

/// The resources of a template, nested ones included, each as `{name, properties}`. A parameter's
/// value comes from the user, then from a parameter file, then from its default. If `documents`
/// hold several parameter files, only those beside the template count.
std::vector<Value> ExpandArmTemplate(const Value& arm, std::span<const Value> documents,
                                     Session& session);

}  // namespace spile::importer
