#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spile/model/problem.h"
#include "spile/model/session.h"

// Looks at a model without building it. Where its tables read each other, they are worked out on
// the spot, so none need exist. Each function wants a fresh session, and `tables` of its model.
namespace spile::model {

using TableSpecs = std::vector<const TableSpec*>;

Result<Problems> CheckTables(Session& session, const TableSpecs& tables, const Context& context);

struct Sample {
  std::string sql;
  std::vector<Batch> rows;
  Problems problems;
};

Result<Sample> SampleTable(Session& session, const TableSpec& table, int64_t limit,
                           const Context& context);

/// Makes `tables` sources of the session, with those of their columns that are sound.
Status Resolve(Session& session, const TableSpecs& tables, const Context& context);

/// The fields that a column reads, such as `deliveries.LIPS.VBELN`, followed through the model's
/// own tables.
Names OriginsOf(Session& session, const TableSpec& table, const ColumnSpec& column,
                const Context& context);

}  // namespace spile::model
