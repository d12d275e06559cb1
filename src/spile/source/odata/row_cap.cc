#include "spile/source/odata/row_cap.h"

#include <algorithm>
#include <map>
#include <set>

#include <arrow/array/array_base.h>

#include "spile/source/odata/filter.h"
#include "spile/source/refusal.h"

namespace spile::odata {
namespace {

/// A set of a row or two is no sign of a cap.
constexpr int64_t kMinCap = 3;

/// Set to wrong where counts seem to show a cap that the rows do not.
constexpr const char* kCountsRanges = "counts of ranges";

constexpr const char* kUncapped = "no cap on the whole set";

Names Varying(const Sample& sample, Names columns) {
  std::erase_if(columns, [&](const std::string& column) {
    return sample.rows().GetColumnByName(column)->null_count() > 0 ||
           !FirstOther(sample.rows(), {column});
  });
  return columns;
}

/// By how many the rows on either side of a value outnumber `count`, as they must if that is a cap.
Result<int64_t> Surplus(const Sample& sample, const std::string& column, int64_t count,
                        const Context& context) {
  const Scan& scan = sample.scan();
  const KeyColumns values(sample.rows(), {column});
  const auto measure = [&](const KeyRange& range) {
    return Measure(scan.With(scan.Filter(range, {column})), context);
  };
  const int64_t other = *FirstOther(sample.rows(), {column});
  SPILE_ASSIGN(int64_t parts, measure({.after = values.At(0)}));
  if (parts + other >= count) {
    parts += other;
  } else {
    // The first row is not the least, and may be the greatest.
    const Key bound = values.At(parts == 0 ? other : 0);
    if (parts == 0) {
      SPILE_ASSIGN(parts, measure({.after = bound}));
    }
    SPILE_ASSIGN(const int64_t below, measure({.up_to = bound}));
    parts += below;
  }
  if (parts <= count) return parts - count;
  // A count that moves is no cap.
  SPILE_ASSIGN(const int64_t again, Measure(scan, context));
  return again == count ? parts - count : 0;
}

/// Whether some range brings a row that a read of everything, before and after it, does not.
Result<bool> RangesBringMore(const Sample& sample, const std::string& column, const Census& all,
                             const Context& context) {
  const Scan& scan = sample.scan();
  const int64_t most = std::ssize(all.keys);
  const KeyColumns values(sample.rows(), {column});
  const Key last = KeyColumns(*all.last_page, {column}).At(all.last_page->num_rows() - 1);
  for (const KeyRange& range :
       {KeyRange{.after = IsComparable(last) ? last : values.At(0)},
        KeyRange{.after = values.At(0)}, KeyRange{.up_to = values.At(0)},
        KeyRange{.up_to = values.At(*FirstOther(sample.rows(), {column}))}}) {
    auto part = TakeCensus(scan.With(scan.Filter(range, {column})), most, context);
    if (!part && Declined(part.error())) continue;
    if (!part) return std::unexpected(part.error());
    const std::string test = RangeFilter(range, {column}, scan.resource());
    SPILE_ASSIGN(const bool hidden, AreHidden(part->keys, scan, all, test, context));
    if (hidden) return true;
  }
  return false;
}

/// The value that leaves most rows of `sample` before it, but not all, if they are in order.
std::optional<Key> PivotOf(const Sample& sample, const std::string& column, const KeyRange& range) {
  const KeyColumns values(sample.rows(), {column});
  std::optional<Key> pivot;
  for (int64_t row = sample.size(); row-- > 0;) {
    const Key value = values.At(row);
    if (value == range.up_to || value == range.after) continue;
    pivot = value;
    if (value != values.At(sample.size() - 1)) break;
  }
  return pivot;
}

std::unexpected<Error> Capped(int64_t cap) {
  return Fail(ErrorKind::kData,
              "the service has more rows, but stops at {}, as with UP TO {} ROWS in its code, and "
              "runs no ranges of keys that would reach them; have the limit lifted, or copy fewer "
              "rows at a time with `where`",
              FormatCount(cap), cap);
}

}  // namespace

Result<RowCap::Parts> RowCap::Divide(const Scan& scan, std::optional<int64_t> count,
                                     const Context& context) {
  std::unique_lock lock(mutex_);
  Knowledge& known = known_[scan.filter.empty() ? 0 : 1];
  // Should a cap come since the whole set was counted, pages by key get past it meanwhile.
  const bool safe =
      !scan.filter.empty() && scan.by_key && verdicts_.Find(kUncapped) == Verdict::kExact;
  if (safe || (count && *count < std::max(known.most, kMinCap))) {
    return Parts{{scan.filter}, count};
  }
  if (columns_.empty()) return Parts{{scan.filter}, count, true};
  const bool examined = count == known.most && scan.filter == known.filter;
  if (known.finding <= Finding::kUntested ? !examined : count > known.most) {
    SPILE_ASSIGN(known, Examine(scan, count, context));
    known.filter = scan.filter;
  }
  const int64_t cap = known.most;
  const Finding finding = known.finding;
  lock.unlock();
  if (finding <= Finding::kUntested) {
    return Parts{{scan.filter}, count, finding == Finding::kUntested};
  }
  found_ = true;
  verdicts_.Set(kUncapped, Verdict::kWrong);
  if (finding == Finding::kCapsCounts) return Parts{{scan.filter}};
  return Bisect(scan, cap, context);
}

/// A column of the key that varies among the witnesses, and on which the service heeds a bound.
Result<std::optional<std::string>> RowCap::FindHeeded(RangeProof& ranges) const {
  SPILE_ASSIGN(const Sample* sample, ranges.Witnesses());
  if (sample == nullptr) return std::nullopt;
  for (const std::string& column : Varying(*sample, columns_)) {
    SPILE_ASSIGN(const bool heeded, ranges.Heeds(column));
    if (heeded) return column;
  }
  return std::nullopt;
}

Result<RowCap::Knowledge> RowCap::Examine(const Scan& scan, std::optional<int64_t> count,
                                          const Context& context) {
  Knowledge nothing{count.value_or(0)};
  Knowledge untested{nothing.most, Finding::kUntested};
  const std::string counts_ranges =
      Format("{}{}", kCountsRanges, scan.filter.empty() ? "" : ", with a filter");
  if (verdicts_.Find(counts_ranges) == Verdict::kWrong) return untested;
  RangeProof ranges(scan, verdicts_, context);
  SPILE_ASSIGN(auto column, FindHeeded(ranges));
  SPILE_ASSIGN(const Sample* sample, ranges.Witnesses());
  if (!column && sample != nullptr && sample->size() == Sample::kFewRows &&
      Varying(*sample, columns_) != columns_) {
    // The first rows may all be items of one document.
    SPILE_TRY(ranges.TakeMoreWitnesses());
    SPILE_ASSIGN(column, FindHeeded(ranges));
    SPILE_ASSIGN(sample, ranges.Witnesses());
  }
  if (!column) return untested;
  if (count) {
    const auto surplus = Surplus(*sample, *column, *count, context);
    if (surplus == 0 && scan.filter.empty()) verdicts_.Set(kUncapped, Verdict::kExact);
    if (surplus == 0) return nothing;
    if (surplus ? *surplus < 0 : Declined(surplus.error())) return untested;
    // The service may have changed since it was proven.
    ranges.Doubt();
    SPILE_ASSIGN(const bool still, ranges.Heeds(*column));
    if (!still) return untested;
    if (!surplus) return std::unexpected(surplus.error());
  }
  SPILE_ASSIGN(const Census all, TakeCensus(sample->scan(), count.value_or(INT64_MAX), context));
  const int64_t rows = std::ssize(all.keys);
  if (count && rows > *count) return Knowledge{*count, Finding::kCapsCounts};
  if (rows < kMinCap) return nothing;
  SPILE_ASSIGN(const bool capped, RangesBringMore(*sample, *column, all, context));
  if (capped) return Knowledge{count.value_or(rows), Finding::kCapsRows};
  if (!count) return nothing;
  verdicts_.Set(counts_ranges, Verdict::kWrong);
  return untested;
}

/// Cuts ranges in two until each has fewer rows than the cap, whichever rows that lets through.
Result<RowCap::Parts> RowCap::Bisect(const Scan& scan, int64_t cap, const Context& context) {
  using Ranges = std::map<std::string, KeyRange>;
  Parts parts{.rows = 0};
  std::set<std::string> tried;
  for (std::vector<Ranges> open(1); !open.empty();) {
    Ranges ranges = std::move(open.back());
    open.pop_back();
    Scan part = scan;
    for (const auto& [column, range] : ranges) part.filter = part.Filter(range, {column});
    SPILE_ASSIGN(const int64_t rows, Measure(part, context));
    if (rows < cap) {
      parts.filters.push_back(part.filter);
      *parts.rows += rows;
      continue;
    }
    SPILE_ASSIGN(const auto sample, Sample::Take(part, cap, context));
    const Names varying = sample ? Varying(*sample, columns_) : Names();
    if (varying.empty() || !tried.insert(part.filter).second) return Capped(cap);
    auto column = varying.begin();
    for (; column != varying.end(); ++column) {
      SPILE_ASSIGN(const Verdict verdict,
                   RangeProof(*sample, verdicts_, context).Between({*column}));
      if (verdict == Verdict::kExact) break;
    }
    const auto pivot =
        column == varying.end() ? std::nullopt : PivotOf(*sample, *column, ranges[*column]);
    if (!pivot) {
      // Each page by key is a query of its own, which gets past the cap as well.
      if (scan.by_key) return Parts{{scan.filter}};
      return Capped(cap);
    }
    open.emplace_back(ranges)[*column].after = pivot;
    open.emplace_back(ranges)[*column].up_to = pivot;
  }
  return parts;
}

}  // namespace spile::odata
