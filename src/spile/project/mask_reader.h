#pragma once

#include <string>

#include "spile/project/project.h"

namespace spile::project {

/// The `MaskSettings::key` of a source.
decltype(MaskSettings::key) MaskKeyOf(const Project& project, const std::string& source);

/// Gives a table's masks the key of its `source`, and rejects those that the source cannot serve.
void FinishMasks(const Project& project, const std::string& source,
                 const settings::MapReader& table, MaskSettings& masks);

}  // namespace spile::project
