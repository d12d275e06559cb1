#pragma once

#include "spile/importer/activity_context.h"
#include "spile/importer/bundle.h"
#include "spile/importer/expression.h"

namespace spile::importer {

/// The values of `owner`'s parameters: those `given`, or else their defaults.
Value BindParameters(const Resource& owner, const Value& given, Session& session);

/// Follows an activity's `source` or `sink`, and its dataset `reference`, to the linked service,
/// passing parameters on. Fabric's pipelines have the dataset in place, as `datasetSettings`.
Dataset ResolveDataset(const Value& settings, const Value& reference, const Scope& scope,
                       const Bundle& bundle, Session& session, Names& notes);

}  // namespace spile::importer
