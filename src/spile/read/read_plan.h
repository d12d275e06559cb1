#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spile/read/read_slice.h"

namespace spile {

/// The rows of a key range that match one condition, and the slices in which they are read.
struct PlannedQuery {
  Condition condition;
  std::optional<int64_t> count;  ///< From before the read.
  std::vector<Slice> slices;
  KeyRange range;
  std::optional<RowDigest> known_digest;  ///< Of the range, which then is one slice.
  KeySample sample;                       ///< As in `Query`. Not saved.

  Query QueryOf(const Projection& projection) const;
};

/// All that a read needs to be carried out, now or after a crash.
struct ReadPlan {
  std::string definition;           ///< Opaque. A plan is only resumed while this stays the same.
  std::string outcome;              ///< Opaque. What the planner wants back when the read is done.
  std::optional<std::string> base;  ///< The table's position when the plan was made.
  std::optional<int64_t> table_version;  ///< While the table is at this, it owns none of the parts.
  std::optional<Changes> changes;
  std::vector<PlannedQuery> queries;
  Names columns;                    ///< Of the source, that the parts hold.
  std::optional<int64_t> max_rows;  ///< Ends the read of its one query early.
  int64_t digest_rows = 0;          ///< As in `ReadOptions`.
  bool mass_delete = false;         ///< The mass-delete guard has stopped its commit.
  bool checksums = false;           ///< Asks for `Staged::checksum`.
  bool idle = false;  ///< The table is known to be current. Such a plan is never saved.

  /// Whether it is one step of a load, and others follow.
  bool HasMore() const { return changes && queries.back().slices.back().more; }

  std::string ToJson() const;

  /// Nothing if the text is not a plan of this version.
  static std::optional<ReadPlan> FromJson(const std::string& text);
};

/// The plan that `stage` holds, if it is one of this version.
Result<std::optional<ReadPlan>> SavedPlan(const Stage& stage);

/// The reads of one query's slices, apart from what a feed adds to them.
std::vector<SliceTask> SliceTasks(const Projection& projection, const ReadPlan& plan, size_t index);

/// Those of all its queries.
std::vector<SliceTask> SliceTasks(const Projection& projection, const ReadPlan& plan);

/// Counts the rows of each query, and splits large ones so that each slice fills about one part
/// and every connection has work.
Status PlanQueries(const Projection& projection, std::span<PlannedQuery> queries,
                   const std::optional<Changes>& changes, int connections, const Context& context);

}  // namespace spile
