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
constexpr int64_t kLeastCap = 3;

/// Set to wrong where counts seem to show a cap that the rows do not.
constexpr const char* kCountsRanges = "counts of ranges";

constexpr const char* kUncapped = "no cap on the whole set";

std::optional<std::string> FirstVarying(const Sample& sample, const Names& columns) {
  for (const std::string& column : columns) {
    if (sample.rows().GetColumnByName(column)->null_count() > 0) continue;
    if (FirstOther(sample.rows(), {column})) return column;
  }
  return std::nullopt;
}

/// Whether the rows on either side of a value outnumber `count`, as they must if that is a cap.
Result<bool> PartsExceed(const Sample& sample, const std::string& column, int64_t count,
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
  if (parts <= count) return false;
  // A count that moves is no cap.
  SPILE_ASSIGN(const int64_t again, Measure(scan, context));
  return again == count;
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
    std::erase_if(part->keys, [&](uint64_t key) { return all.keys.contains(key); });
    if (part->keys.empty()) continue;
    SPILE_ASSIGN(const Census again, TakeCensus(scan, most, context));
    return std::ssize(again.keys) == most &&
           !std::ranges::all_of(part->keys, [&](uint64_t key) { return again.keys.contains(key); });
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
              Grouped(cap), cap);
}

}  // namespace

Result<RowCap::Parts> RowCap::Divide(const Scan& scan, std::optional<int64_t> count,
                                     const Context& context) {
  std::unique_lock lock(mutex_);
  Knowledge& known = known_[scan.filter.empty() ? 0 : 1];
  // Should a cap come since the whole set was counted, pages by key get past it meanwhile.
  const bool safe =
      !scan.filter.empty() && scan.by_key && verdicts_.Find(kUncapped) == Verdict::kExact;
  if (columns_.empty() || safe || (count && *count < std::max(known.most, kLeastCap))) {
    return Parts{{scan.filter}, count};
  }
  const bool examined = count == known.most && scan.filter == known.filter;
  if (known.finding == Finding::kNothing ? !examined : count > known.most) {
    SPILE_ASSIGN(known, Examine(scan, count, context));
    known.filter = scan.filter;
  }
  const int64_t cap = known.most;
  const Finding finding = known.finding;
  lock.unlock();
  if (finding == Finding::kNothing) return Parts{{scan.filter}, count};
  found_ = true;
  verdicts_.Set(kUncapped, Verdict::kWrong);
  if (finding == Finding::kCapsCounts) return Parts{{scan.filter}};
  return Bisect(scan, cap, context);
}

Result<RowCap::Knowledge> RowCap::Examine(const Scan& scan, std::optional<int64_t> count,
                                          const Context& context) {
  const Knowledge nothing{count.value_or(0)};
  if (verdicts_.Find(kCountsRanges) == Verdict::kWrong) return nothing;
  RangeProof ranges(scan, verdicts_, context);
  SPILE_ASSIGN(const Sample* sample, ranges.Witnesses());
  const auto column = sample == nullptr ? std::nullopt : FirstVarying(*sample, columns_);
  if (!column) return nothing;
  SPILE_ASSIGN(const bool heeded, ranges.Heeds(*column));
  if (!heeded) return nothing;
  if (count) {
    const auto suspect = PartsExceed(*sample, *column, *count, context);
    if (suspect == false && scan.filter.empty()) verdicts_.Set(kUncapped, Verdict::kExact);
    if (suspect ? !*suspect : Declined(suspect.error())) return nothing;
    // The service may have changed since it was proven.
    ranges.Doubt();
    SPILE_ASSIGN(const bool still, ranges.Heeds(*column));
    if (!still) return nothing;
    if (!suspect) return std::unexpected(suspect.error());
  }
  SPILE_ASSIGN(const Census all, TakeCensus(sample->scan(), count.value_or(INT64_MAX), context));
  const int64_t rows = std::ssize(all.keys);
  if (count && rows > *count) return Knowledge{*count, Finding::kCapsCounts};
  if (rows < kLeastCap) return nothing;
  SPILE_ASSIGN(const bool capped, RangesBringMore(*sample, *column, all, context));
  if (capped) return Knowledge{count.value_or(rows), Finding::kCapsRows};
  if (count) verdicts_.Set(kCountsRanges, Verdict::kWrong);
  return nothing;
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
    const auto column = sample ? FirstVarying(*sample, columns_) : std::nullopt;
    if (!column || !tried.insert(part.filter).second) return Capped(cap);
    SPILE_ASSIGN(const Verdict verdict, RangeProof(*sample, verdicts_, context).Between({*column}));
    const auto pivot = PivotOf(*sample, *column, ranges[*column]);
    if (verdict != Verdict::kExact || !pivot) {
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
