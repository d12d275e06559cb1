#include "spile/source/odata/proven_reader.h"

#include "spile/source/errors.h"
#include "spile/source/odata/scan.h"

namespace spile::odata {
namespace {

/// After this many shortfalls, a read does not sort.
constexpr int kUnsortedPass = 2;
constexpr char kSortedReads[] = "sorted reads";

/// Whether the sorted rows end before their count does. It is tried twice, as rows come and go.
Result<bool> SortingLosesRows(const Scan& keys) {
  if (keys.order.empty() || !keys.resource().pageable) return false;
  for (int attempt = 0; attempt < 2; ++attempt) {
    SPILE_ASSIGN(const auto count, keys.Count());
    if (count.value_or(0) == 0) return false;
    const auto last = keys.KeyAt(keys.range, *count - 1);
    if (!last && !Declined(last.error())) return std::unexpected(last.error());
    if (!last || *last) return false;
  }
  return true;
}

}  // namespace

Result<std::optional<int64_t>> ProvenReader::Count(const Scan& scan, const Condition& where) {
  SPILE_ASSIGN(const Names filters, filters_.For(scan, where));
  SPILE_ASSIGN(const bool countable, scan.range.IsWhole() ? true : SupportsRanges(scan, filters));
  if (!countable) return std::nullopt;
  int64_t total = 0;
  for (const std::string& filter : filters) {
    SPILE_ASSIGN(auto count, scan.With(filter).Count());
    if (!count) return std::nullopt;
    has_counted_ = true;
    if (scan.range.IsWhole() && *count - scan.skip < scan.top.value_or(INT64_MAX)) {
      SPILE_ASSIGN(const RowCap::Parts parts, cap_.Split(scan.With(filter), count));
      if (!parts.rows) return std::nullopt;
      count = parts.rows;
    }
    total += *count;
  }
  return total;
}

Result<std::vector<Slice>> ProvenReader::Split(const Scan& scan, const Condition& where,
                                               int64_t rows, int wanted) {
  std::vector<Slice> slices = {{scan.range}};
  SPILE_ASSIGN(const Names filters, filters_.For(scan, where));
  SPILE_ASSIGN(const bool supported, SupportsRanges(scan, filters));
  if (!supported) return slices;
  const Scan keys = scan.With(filters.front());
  std::vector<Key> bounds;
  // Each request starts after the previous bound, which keeps offsets short. There are always two,
  // because finding the same key twice exposes a service that ignores the filter.
  while (std::ssize(bounds) < std::max(wanted - 1, 2)) {
    const KeyRange rest{bounds.empty() ? scan.range.after : bounds.back(), scan.range.up_to};
    const auto found = keys.KeyAt(rest, (rows + wanted - 1) / wanted - 1);
    if (!found && Declined(found.error())) return slices;
    SPILE_ASSIGN(const auto bound, found);
    if (!bound) break;
    if (!IsComparable(*bound) || std::ranges::contains(bounds, *bound)) return slices;
    bounds.push_back(*bound);
  }
  if (bounds.empty()) return slices;
  // A service that drops the upper bound, or joins both with `or`, finds rows in an empty range.
  const auto stray = keys.KeyAt({bounds.front(), bounds.front()}, 0);
  if (!stray || *stray) return scan.context->Check().transform([&] { return slices; });
  bounds.resize(std::min<size_t>(bounds.size(), wanted - 1));
  for (const Key& bound : bounds) {
    slices.back().range.up_to = bound;
    slices.push_back({{bound, scan.range.up_to}});
  }
  return slices;
}

/// Whether counts and reads under `filters` may be split at any keys.
Result<bool> ProvenReader::SupportsRanges(const Scan& scan, const Names& filters) const {
  if (filters.size() > 1 || cap_.found()) return false;
  if (scan.resource().IsTrusted()) return true;
  RangeProof proof(scan.With(filters.front()).Probe());
  SPILE_ASSIGN(const Verdict after, proof.After());
  if (after != Verdict::kExact) return false;
  SPILE_ASSIGN(const Verdict between, proof.Between(scan.layout.key));
  return between == Verdict::kExact;
}

Status ProvenReader::ReadThoroughly(const Scan& scan, const PageSink& sink) {
  SPILE_ASSIGN(const auto count, scan.Count());
  if (count) SPILE_TRY(cap_.Split(scan, count));
  for (const int shortfalls : {0, kUnsortedPass}) {
    const ReadOptions options{.shortfalls = shortfalls, .counted = count.has_value()};
    SPILE_TRY(ReadUnder({scan.filter}, scan, {}, options, sink));
  }
  return {};
}

Result<ReadEnd> ProvenReader::Read(const Scan& scan, const Query& query, ReadOptions options,
                                   const PageSink& sink) {
  SPILE_ASSIGN(const Names filters, filters_.For(scan, query.where));
  // In a table that is changing, new rows can make up the count of a pass that loses some. So once
  // a shortfall shows that sorting loses rows, later passes and runs do not sort.
  if (options.shortfalls == 1 && options.checkpoint.empty() && !scan.resource().IsTrusted()) {
    SPILE_ASSIGN(const bool loses, SortingLosesRows(scan.With(filters.front()).KeysOnly()));
    if (loses) scan.verdicts().Set(kSortedReads, Verdict::kWrong);
  }
  if (query.order.empty() && scan.verdicts().Find(kSortedReads) == Verdict::kWrong) {
    options.shortfalls = kUnsortedPass;
  }
  return ReadUnder(filters, scan, query, options, sink);
}

Result<ReadEnd> ProvenReader::ReadUnder(const Names& filters, Scan scan, const Query& query,
                                        const ReadOptions& options, const PageSink& sink) {
  const bool from_start = options.checkpoint.empty() && scan.range.IsWhole();
  if (scan.by_key && !query.limit && !scan.resource().IsTrusted()) {
    SPILE_ASSIGN(const Verdict after, RangeProof(scan.With(filters.front()).Probe()).After());
    scan.by_key = LosesNothing(after);
  }
  // Counting finds a cap. Without a count, paging by key gets past it.
  const bool may_be_capped = cap_.found() || !(options.counted || has_counted_ || scan.by_key);
  RowCap::Parts all;
  for (const std::string& filter : filters) {
    RowCap::Parts parts{{filter}};
    if (may_be_capped && from_start && !query.limit && !scan.bound->raw.top) {
      SPILE_ASSIGN(parts, cap_.Split(scan.With(filter), std::nullopt));
    }
    all.untested = parts.untested;
    all.filters.append_range(parts.filters);
    if (parts.rows) all.rows = all.rows.value_or(0) + *parts.rows;
  }
  const bool in_parts = all.filters.size() > 1;
  if (in_parts && (!query.order.empty() || !options.checkpoint.empty())) {
    return Fail(
        ErrorKind::kRefused,
        "the service gives these rows only in parts, so it can neither sort nor resume them");
  }
  bool more = true;
  const PageSink pass_on = [&](Page page) -> Result<bool> {
    ShapeProof::NoteNulls(*page.rows, scan.verdicts());
    if (in_parts) page.checkpoint.clear();
    SPILE_ASSIGN(more, sink(std::move(page)));
    return more;
  };
  ReadOptions of_part = options;
  of_part.counted = options.counted || (in_parts && all.rows);
  ReadEnd end;
  for (size_t i = 0; i < all.filters.size() && more; ++i) {
    scan.filter = all.filters[i];
    SPILE_ASSIGN(const ReadEnd part, ReadPages(scan, of_part, pass_on));
    end.gapless = end.gapless && part.gapless;
    end.at_least += part.at_least;
  }
  if (!in_parts && all.untested) SPILE_TRY(cap_.CheckRoundTotal(scan, end.at_least));
  if (in_parts && !options.counted) end.at_least = all.rows.value_or(end.at_least);
  return end;
}

}  // namespace spile::odata
