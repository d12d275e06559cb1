#pragma once

#include "spile/stage/part.h"
#include "spile/worker/body.h"

namespace spile::worker {

/// Each column's name and type.
Json SchemaJson(const arrow::Schema& schema);

/// The API's `Rows`: the first `limit` rows that `produce` yields, or fewer if they are long.
/// Stops it once they are there.
Result<Json> TakeRows(int64_t limit, const std::function<Status(const BatchSink&)>& produce);

}  // namespace spile::worker
