#pragma once

#include <span>
#include <vector>

#include "spile/importer/session.h"

namespace spile::importer {

bool IsArmParameterFile(const Value& document);

/// The resources of a template, those within others included, each as `{name, properties}`. Values
/// come from the user, from the only parameter file among `documents` or those beside the template,
/// or from the template's defaults.
std::vector<Value> ExpandArmTemplate(const Value& arm, std::span<const Value> documents,
                                     Session& session);

}  // namespace spile::importer
