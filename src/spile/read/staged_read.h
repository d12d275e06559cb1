#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spile/read/read_plan.h"
#include "spile/sql/row_sums.h"
#include "spile/stage/stage.h"

namespace spile {

/// What the read of one query has shown.
struct QueryOutcome {
  int64_t rows = 0;                                  ///< That the source sent.
  bool unchanged = false;                            ///< Its known digest holds.
  std::optional<std::vector<DigestedBlock>> blocks;  ///< Cover all of its rows, in order.
};

/// The outcome of a whole read.
struct Staged {
  std::vector<Part> parts;
  int64_t rows = 0;
  int64_t rescued = 0;
  bool gapless = true;
  bool cut = false;                     ///< By the plan's `max_rows`, so the source may have more.
  bool unique = true;                   ///< False if a key may stand twice.
  std::optional<std::string> position;  ///< Of a feed.
  std::optional<Checksum> checksum;     ///< Of all parts, if the plan asks for it.
  std::vector<QueryOutcome> queries;
  int64_t erased = 0;  ///< Rows that the source sent, and that an erasure keeps out.
  std::shared_ptr<sql::RowSums> sums;  ///< Null unless asked for, and for a resumed read.
};

/// Reads the slices of a saved plan that are not done, in parallel, and checks each query
/// against its count, reading again where it falls short. If the rows are going to be compared
/// with about `compared_rows` stored ones, it also sums them up.
Result<Staged> ReadToStage(const Projection& projection, ReadPlan plan, const Stage& stage,
                           int connections, const Context& context, int64_t compared_rows = 0);

/// Stages every row of a projection, carrying on from what `stage` holds of the same `definition`.
Result<Staged> StageAll(const Projection& projection, const Stage& stage,
                        const std::string& definition, int connections, const Context& context,
                        KeySample sample = {}, int64_t compared_rows = 0);

}  // namespace spile
