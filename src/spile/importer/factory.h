#pragma once

#include "spile/importer/bundle.h"
#include "spile/importer/draft.h"

namespace spile::importer {

/// The pipelines and triggers of Data Factory, Synapse and Fabric.
void TranslateFactory(const Bundle& bundle, Draft& draft, Session& session);

void TranslateCopyJob(const Resource& job, Draft& draft, Session& session);

}  // namespace spile::importer
