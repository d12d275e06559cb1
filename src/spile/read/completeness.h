#pragma once

#include <cstdint>
#include <optional>

#include "spile/source/source.h"
#include "spile/stage/part.h"

namespace spile {

/// What the reads of a query have yielded so far.
struct ReadTotals {
  int64_t distinct = 0;  ///< Over all passes.
  int64_t at_least = 0;
  bool gapless = true;
};

/// Decides whether a read is whole, by the source's counts before and after it.
///
/// A shortfall may mean a cap or a shuffle, or only that the table changed meanwhile. Reading again
/// and keeping the rows of both passes tells them apart: only a changing table makes up the number.
class CountCheck {
 public:
  /// `before` is the count from before the first pass, if the source gives one.
  CountCheck(SourceObject& object, Query query, std::optional<int64_t> before)
      : object_(object), query_(std::move(query)), count_(before) {}

  /// True if the read is whole, false if it needs another pass. Fails when passes do not help.
  Result<bool> IsComplete(const ReadTotals& totals, const Context& context);

  int shortfalls() const { return shortfalls_; }

 private:
  Result<bool> CountIgnoresFilter(const Context& context) const;

  SourceObject& object_;
  Query query_;
  std::optional<int64_t> count_;
  int64_t at_least_ = 0;
  int shortfalls_ = 0;
};

/// Yields each row of a query once, without staging it, and checks the total.
Status ReadCompletely(SourceObject& object, const Query& query, const BatchSink& sink,
                      const Context& context);

/// Whether a query has any row, which costs a read of one.
Result<bool> YieldsRow(SourceObject& object, Query query, const Context& context);

}  // namespace spile
