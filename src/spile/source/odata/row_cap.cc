#include "spile/source/odata/row_cap.h"

#include <map>

#include <arrow/array/array_base.h>

#include "spile/source/errors.h"
#include "spile/source/odata/filter.h"

namespace spile::odata {
namespace {

/// A set of a row or two is no sign of a cap.
constexpr int64_t kMinCap = 3;

/// This verdict is wrong if counts seem to show a cap that the rows do not.
constexpr const char* kCountsRanges = "counts of ranges";

constexpr const char* kUncapped = "no cap on the whole set";

Names Varying(const Sample& sample, Names columns) {
  std::erase_if(columns, [&](const std::string& column) {
    return sample.rows().GetColumnByName(column)->null_count() > 0 ||
           !sample.FirstDifferent({column});
  });
  return columns;
}

/// The rows below and above some value, less `count`. If `count` is a cap, this is positive.
Result<int64_t> ExcessRows(const Sample& sample, const std::string& column, int64_t count) {
  const Scan& scan = sample.scan();
  const KeyColumns values(sample.rows(), {column});
  const auto count_in = [&](const KeyRange& range) {
    return CountRows(scan.With(scan.Filter(range, {column})));
  };
  const int64_t other = *sample.FirstDifferent({column});
  SPILE_ASSIGN(int64_t parts, count_in({.after = values.At(0)}));
  if (parts + other >= count) {
    parts += other;
  } else {
    // The first row is not the least, and may be the greatest.
    const Key bound = values.At(parts == 0 ? other : 0);
    if (parts == 0) {
      SPILE_ASSIGN(parts, count_in({.after = bound}));
    }
    SPILE_ASSIGN(const int64_t below, count_in({.up_to = bound}));
    parts += below;
  }
  if (parts <= count) return parts - count;
  // A count that moves is no cap.
  SPILE_ASSIGN(const int64_t again, CountRows(scan));
  return again == count ? parts - count : 0;
}

/// Whether some range has a row that a read of everything, before and after it, does not. `all` is
/// such a read, and `last` is its last value of `column`.
Result<bool> RangesFindMore(const Sample& sample, const std::string& column, const RowSet& all,
                            const Key& last) {
  const Scan& scan = sample.scan();
  const KeyColumns values(sample.rows(), {column});
  for (const KeyRange& range : {KeyRange{.after = IsComparable(last) ? last : values.At(0)},
                                KeyRange{.after = values.At(0)}, KeyRange{.up_to = values.At(0)},
                                KeyRange{.up_to = values.At(*sample.FirstDifferent({column}))}}) {
    const auto read = ReadRowSet(scan.With(scan.Filter(range, {column})), std::ssize(all));
    if (!read && Declined(read.error())) continue;
    SPILE_ASSIGN(const RowSet found, read);
    SPILE_ASSIGN(const bool hides,
                 HidesAny(scan, all, RangeFilter(range, {column}, scan.resource()), found));
    if (hides) return true;
  }
  return false;
}

/// One of `columns` that varies in the sample, and on which a bound has an effect.
Result<std::optional<std::string>> FindRangeColumn(RangeProof& ranges, const Names& columns,
                                                   int64_t size = Sample::kFewRows) {
  SPILE_ASSIGN(const Sample* sample, ranges.GetSample(size));
  if (sample == nullptr) return std::nullopt;
  const Names varying = Varying(*sample, columns);
  for (const std::string& column : varying) {
    SPILE_ASSIGN(const bool filters, ranges.Filters(column));
    if (filters) return column;
  }
  if (size != Sample::kFewRows || sample->size() < size || varying == columns) return std::nullopt;
  // The first rows may all be items of one document.
  return FindRangeColumn(ranges, columns, Sample::kManyRows);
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

}  // namespace

RowCap::RowCap(const BoundResource& bound) {
  if (bound.resource.IsTrusted()) return;
  columns_ = bound.key;
  std::erase_if(columns_, [&](const auto& name) { return !CanBound(*bound.probed.Find(name)); });
}

std::unexpected<Error> RowCap::Unreachable(int64_t cap, std::string_view evidence) {
  return Fail(
      ErrorKind::kData,
      "the service has more rows{}, but stops at {}, as with UP TO {} ROWS in its code, and "
      "runs no ranges of keys that would reach them; have the limit lifted, or copy fewer "
      "rows at a time with `where`",
      evidence, FormatCount(cap), cap);
}

Result<RowCap::Parts> RowCap::Split(const Scan& scan, std::optional<int64_t> count) {
  SPILE_ASSIGN(Parts parts, FindParts(scan.Probe(), count));
  if (parts.untested && count) SPILE_TRY(CheckRoundTotal(scan, *count));
  if (parts.filters.size() == 1 || !scan.bound->raw.IsWindow()) return parts;
  return Fail(ErrorKind::kData,
              "the service caps its rows, so it cannot run the $top or $skip of `query`; without "
              "them spile reads past the cap");
}

Result<RowCap::Parts> RowCap::FindParts(const Scan& keys, std::optional<int64_t> count) {
  std::unique_lock lock(mutex_);
  Finding& known = findings_[keys.filter.empty() ? 0 : 1];
  // If the set has grown into a cap since it was last counted whole, paging by key gets past it.
  const bool safe =
      !keys.filter.empty() && keys.by_key && keys.verdicts().Find(kUncapped) == Verdict::kExact;
  if (safe || (count && *count < std::max(known.rows, kMinCap))) return Parts{{keys.filter}, count};
  if (columns_.empty()) return Parts{{keys.filter}, count, true};
  const bool examined = count == known.rows && keys.filter == known.filter;
  if (known.cap <= Cap::kUntested ? !examined : count > known.rows) {
    SPILE_ASSIGN(known, Examine(keys, count));
    known.filter = keys.filter;
  }
  const Finding finding = known;
  lock.unlock();
  if (finding.cap <= Cap::kUntested) return Parts{{keys.filter}, count, finding.cap != Cap::kNone};
  found_ = true;
  keys.verdicts().Set(kUncapped, Verdict::kWrong);
  return finding.cap == Cap::kOnCounts ? Parts{{keys.filter}} : Bisect(keys, finding.rows);
}

Result<RowCap::Finding> RowCap::Examine(const Scan& keys, std::optional<int64_t> count) const {
  Verdicts& verdicts = keys.verdicts();
  Finding none{count.value_or(0)};
  Finding untested{none.rows, Cap::kUntested};
  const std::string counts_ranges =
      Format("{}{}", kCountsRanges, keys.filter.empty() ? "" : ", with a filter");
  if (verdicts.Find(counts_ranges) == Verdict::kWrong) return untested;
  RangeProof ranges(keys);
  SPILE_ASSIGN(const auto column, FindRangeColumn(ranges, columns_));
  if (!column) return untested;
  SPILE_ASSIGN(const Sample* sample, ranges.GetSample());
  if (count) {
    const auto excess = ExcessRows(*sample, *column, *count);
    if (excess == 0 && keys.filter.empty()) verdicts.Set(kUncapped, Verdict::kExact);
    if (excess == 0) return none;
    if (excess ? *excess < 0 : Declined(excess.error())) return untested;
    // The service may have changed since it was proven.
    ranges.IgnoreStored();
    SPILE_ASSIGN(const bool still_filters, ranges.Filters(*column));
    if (!still_filters) return untested;
    SPILE_TRY(excess);
  }
  Key last;
  const PageSink keep_last = [&](const Page& page) -> Result<bool> {
    const int64_t size = page.rows->num_rows();
    if (size > 0) last = KeyColumns(*page.rows, {*column}).At(size - 1);
    return true;
  };
  SPILE_ASSIGN(const RowSet all, ReadRowSet(sample->scan(), count.value_or(INT64_MAX), keep_last));
  if (count && std::ssize(all) > *count) return Finding{*count, Cap::kOnCounts};
  if (std::ssize(all) < kMinCap) return none;
  SPILE_ASSIGN(const bool capped, RangesFindMore(*sample, *column, all, last));
  if (capped) return Finding{count.value_or(std::ssize(all)), Cap::kOnRows};
  if (!count) return none;
  verdicts.Set(counts_ranges, Verdict::kWrong);
  return untested;
}

/// Cuts ranges in two until each has fewer rows than the cap, whichever rows that lets through.
Result<RowCap::Parts> RowCap::Bisect(const Scan& keys, int64_t cap) const {
  using Ranges = std::map<std::string, KeyRange>;
  Parts parts{.rows = 0};
  std::set<std::string> tried;
  for (std::vector<Ranges> open(1); !open.empty();) {
    Ranges ranges = std::move(open.back());
    open.pop_back();
    Scan part = keys;
    for (const auto& [column, range] : ranges) part.filter = part.Filter(range, {column});
    SPILE_ASSIGN(const int64_t rows, CountRows(part));
    if (rows < cap) {
      parts.filters.push_back(part.filter);
      *parts.rows += rows;
      continue;
    }
    SPILE_ASSIGN(const auto sample, Sample::Take(part, cap));
    const Names varying = sample ? Varying(*sample, columns_) : Names();
    if (varying.empty() || !tried.insert(part.filter).second) return Unreachable(cap);
    auto column = varying.begin();
    for (; column != varying.end(); ++column) {
      SPILE_ASSIGN(const Verdict verdict, RangeProof(sample->scan(), sample).Between({*column}));
      if (verdict == Verdict::kExact) break;
    }
    const auto pivot =
        column == varying.end() ? std::nullopt : PivotOf(*sample, *column, ranges[*column]);
    if (!pivot) {
      // Each page by key is a query of its own, which gets past the cap as well.
      if (keys.by_key) return Parts{{keys.filter}};
      return Unreachable(cap);
    }
    open.emplace_back(ranges)[*column].after = pivot;
    open.emplace_back(ranges)[*column].up_to = pivot;
  }
  return parts;
}

}  // namespace spile::odata
