#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "spile/reconcile/reconciler.h"

// A table's `Coverage` divides its keys into ranges. The source is asked for each by its bounds, so
// together they hold all of its rows even if it orders keys unlike us.
namespace spile {

/// Finds the range of a key, in our order of keys.
class RangeFinder {
 public:
  /// Nothing if the bounds are not in our order, or no longer fit the key's types.
  static std::optional<RangeFinder> Make(const Projection& projection,
                                         const std::vector<ComparedRange>& ranges);

  /// Takes the index of a key's range, or nothing for a key with a null, which lies in none.
  using Visitor =
      std::function<void(std::optional<size_t> range, const KeyColumns& keys, int64_t row)>;

  /// Visits each row of a batch that holds the key under the table's names.
  Status Visit(const Batch& rows, const Visitor& visit) const;

  /// The same for a relation.
  Status Visit(sql::Database& database, const std::string& keys, const Visitor& visit,
               const Context& context) const;

 private:
  explicit RangeFinder(Batch bounds) : bounds_(std::move(bounds)) {}

  Batch bounds_;  ///< The end of each range but the last.
};

/// The ranges that a read of `range` has shown: one for each block that has a digest, unless a
/// table that has `others` would then have too many for its position.
std::vector<ComparedRange> RangesRead(const QueryOutcome& read, const KeyRange& range,
                                      Micros read_at, size_t others = 0);

/// Marks the ranges to which `parts` write as active, and forgets their digests. Otherwise a change
/// and its silent reversal would leave the table wrong.
Status TouchRanges(const StagedTable& table, std::span<const Part> parts, Coverage& coverage);

/// Counts the `keys` in each range that has no digest, and divides or joins those ranges so that
/// each has about `rows_each`.
Status ResizeRanges(const StagedTable& table, const std::string& keys, int64_t rows_each,
                    Coverage& coverage, const Context& context);

}  // namespace spile
