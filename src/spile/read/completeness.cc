#include "spile/read/completeness.h"

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>

#include "spile/read/deduplicator.h"

namespace spile {
namespace {

constexpr int kMaxRereads = 2;
constexpr int64_t kMaxInsertsInPass = 20;

}  // namespace

Result<bool> CountCheck::IsComplete(const ReadTotals& totals, const Context& context) {
  const bool last_chance = shortfalls_ == kMaxRereads;
  const int64_t earlier = std::exchange(at_least_, std::max(at_least_, totals.at_least));
  // A set that grows is a little larger after every pass. As with counts, the size before it holds.
  const bool grows =
      last_chance && totals.gapless && earlier > 0 && at_least_ - earlier <= kMaxInsertsInPass;
  int64_t expected = grows ? earlier : at_least_;
  if (count_) {
    const int64_t before = *count_;
    if (totals.gapless && totals.distinct >= before) return true;
    SPILE_ASSIGN(const auto after, object_.Count(query_, context));
    count_ = after.value_or(before);
    expected = std::min(before, *count_);
  }
  // Where deletes can push rows past the reader, the deleted rows hide them in the total. A second
  // pass makes that good, unless there is no key to join the two by.
  const Names& key = object_.description().key;
  const bool trusted = totals.gapless || last_chance || (shortfalls_ > 0 && !key.empty());
  if (trusted && totals.distinct >= expected) return true;
  if (!last_chance) {
    ++shortfalls_;
    return false;
  }
  if (count_) {
    SPILE_ASSIGN(const bool miscounted, CountIgnoresFilter(context));
    // With no count to go by, a round number of rows is the only sign of a cap.
    const bool round = totals.distinct > 0 && totals.distinct % 50 == 0;
    if (miscounted && !round && totals.distinct >= at_least_) return true;
  }
  return Fail(ErrorKind::kData,
              "the source has {} rows, but {} reads gave only {}; it caps or shuffles its pages{}",
              FormatCount(expected), kMaxRereads + 1, FormatCount(totals.distinct),
              key.empty() ? "" : Format(", or the key ({}) is not unique", Join(key, ", ")));
}

/// Some services filter rows but not counts. Then a contradiction has a count, and no rows.
Result<bool> CountCheck::CountIgnoresFilter(const Context& context) const {
  const Condition filter = AllOf({query_.where, object_.description().implied});
  if (filter.MatchesAll()) return false;
  Query nothing = query_;
  nothing.where = AllOf({filter, Negate(filter)});
  nothing.limit = 1;
  SPILE_ASSIGN(const auto count, object_.Count(nothing, context));
  if (count.value_or(0) == 0) return false;
  return YieldsRow(object_, nothing, context) == false;
}

Result<bool> YieldsRow(SourceObject& object, Query query, const Context& context) {
  query.limit = 1;
  bool any = false;
  const PageSink stop = [&](const Page& page) -> Result<bool> {
    any = page.rows->num_rows() > 0;
    return !any;
  };
  SPILE_TRY(object.Read(query, {}, {.counted = true}, stop, context));
  return any;
}

Status ReadCompletely(SourceObject& object, const Query& query, const BatchSink& sink,
                      const Context& context) {
  SPILE_ASSIGN(const auto count, object.Count(query, context));
  CountCheck check(object, query, count);
  Deduplicator repeats(object.description().key);
  ReadTotals totals;
  while (true) {
    // Rows without a key cannot be told apart, so a later pass yields only those beyond the first.
    int64_t passed = 0;
    const PageSink yield_new = [&](const Page& page) -> Result<bool> {
      SPILE_ASSIGN(std::vector<bool> fresh, repeats.Fresh(*page.rows));
      if (object.description().key.empty()) {
        for (auto&& flag : fresh) flag = passed++ >= totals.distinct;
      }
      SPILE_ASSIGN(const Batch rows, KeepRows(page.rows, fresh));
      totals.distinct += rows->num_rows();
      SPILE_TRY(sink(rows));
      return true;
    };
    const ReadOptions options{.shortfalls = check.shortfalls(), .counted = count.has_value()};
    SPILE_ASSIGN(const ReadEnd end, object.Read(query, {query.range}, options, yield_new, context));
    totals.at_least = end.at_least;
    totals.gapless = end.gapless;
    SPILE_ASSIGN(const bool whole, check.IsComplete(totals, context));
    if (whole) return {};
  }
}

}  // namespace spile
