#pragma once

#include "spile/stage/part.h"
#include "spile/worker/body.h"

namespace spile::server {

/// Each column's name and type.
Json SchemaJson(const arrow::Schema& schema);

/// The members of `Rows`: the first `limit` rows that `produce` yields, or fewer if they are long.
/// Stops it once they are there.
Result<Json::Members> TakeRows(int64_t limit,
                               const std::function<Status(const BatchSink&)>& produce);

/// Lines of CSV, in which no text can pass for a formula.
std::string CsvOf(const arrow::RecordBatch& batch, bool with_header);

}  // namespace spile::server
