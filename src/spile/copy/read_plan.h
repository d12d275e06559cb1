#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spile/copy/read_slice.h"

namespace spile {

/// The rows that match one condition, and the slices in which they are read.
struct Selection {
  Condition condition;
  std::optional<int64_t> count;  ///< From before the read.
  std::vector<Slice> slices;
};

/// All that a read needs to be carried out, now or after a crash.
struct ReadPlan {
  std::string definition;           ///< Opaque. A plan is only resumed while this stays the same.
  std::string outcome;              ///< Opaque. What the planner wants back when the read is done.
  std::optional<std::string> base;  ///< The table's position when the plan was made.
  std::optional<int64_t> table_version;  ///< While the table is at this, it owns none of the parts.
  std::optional<Changes> changes;
  std::vector<Selection> selections;
  Names columns;                    ///< Of the source, that the parts hold.
  std::optional<int64_t> max_rows;  ///< Ends the read of its one selection early.

  std::string ToJson() const;

  /// Nothing if the text is not a plan of this version.
  static std::optional<ReadPlan> FromJson(const std::string& text);
};

/// The plan that `stage` holds, if it is one of this version.
Result<std::optional<ReadPlan>> SavedPlan(const Stage& stage);

/// The reads of one selection's slices, apart from what a feed adds to them.
std::vector<SliceTask> SliceTasks(const Projection& projection, const ReadPlan& plan, size_t index);

/// Counts the rows of each condition, and splits large sets so that each slice fills about one
/// part and every connection has work.
Result<std::vector<Selection>> PlanSelections(const Projection& projection,
                                              const std::vector<Condition>& conditions,
                                              const std::optional<Changes>& changes,
                                              int connections, const Context& context);

}  // namespace spile
