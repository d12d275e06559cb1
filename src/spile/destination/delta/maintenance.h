#pragma once

#include "spile/delta/snapshot.h"
#include "spile/destination/delta/delta_destination.h"

// Internal to this folder.
namespace spile::delta {

/// Lets runs remove the table's old versions. spile does that to a table that it creates. Any other
/// table keeps its history until its user first runs `spile maintain`.
void AllowAutomaticVacuum(Metadata& metadata);

/// Compacts the table, and then removes the files and log entries that have expired.
Result<Maintenance> MaintainLake(const Snapshot& table, const LakeOptions& lake,
                                 const MaintainOptions& options, const Context& context);

/// The `operationMetrics` of a merge of `changes` rows, on which the advice rests.
TextMap MergeMetrics(const Actions& actions, int64_t changes);

Result<Names> AdviceOn(const Snapshot& table, const LakeOptions& lake, const Context& context);

}  // namespace spile::delta
