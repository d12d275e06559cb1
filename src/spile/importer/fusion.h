#pragma once

#include "spile/importer/bundle.h"
#include "spile/importer/draft.h"

namespace spile::importer {

/// Makes a table of each Ariba source that a Data Fusion pipeline writes out unchanged.
void TranslateFusionPipeline(const Resource& pipeline, Draft& draft, Session& session);

}  // namespace spile::importer
