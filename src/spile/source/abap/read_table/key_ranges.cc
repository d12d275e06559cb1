#include "spile/source/abap/read_table/key_ranges.h"

#include <algorithm>
#include <list>

#include <arrow/record_batch.h>

#include "spile/core/arrow_result.h"
#include "spile/core/parallel.h"
#include "spile/source/abap/read_table/column_groups.h"
#include "spile/source/abap/read_table/key_bounds.h"
#include "spile/source/abap/read_table/open_sql.h"

namespace spile::abap {
namespace {

/// SAP holds a kilobyte for each line, however little it carries.
constexpr int64_t kMaxPageRows = 5000;
constexpr int64_t kMinPageRows = 10;

/// Keys alone are asked for this many pages at a time.
constexpr int64_t kPagesOfKeys = 10;

/// A scan of no more pages than this is not split.
constexpr int64_t kMaxUnsplitPages = 50;

/// A preview of up to so many rows asks for them by their keys.
constexpr int64_t kMaxPreviewRows = 100;

/// A tenth of each page is left for new rows.
int64_t WithRoomToGrow(int64_t page_rows) { return page_rows * 9 / 10; }

class RangeReader {
 public:
  RangeReader(const Scan& scan, ColumnGroups groups)
      : scan_(scan),
        groups_(std::move(groups)),
        precedes_(scan.key),
        page_rows_(std::min(scan.page_rows, kMaxPageRows)) {}

  /// Yields a few rows before the main read. Answers whether that read is still wanted.
  Result<bool> Preview(const RowSink& sink, const Context& context) const {
    const int64_t wanted = scan_.first_page_rows;
    // Without a key, rows that come twice could not be told apart.
    if (wanted >= scan_.page_rows || wanted > kMaxPreviewRows || scan_.layout.key.empty() ||
        scan_.key.empty()) {
      return true;
    }
    const Condition where = Where({scan_.after, scan_.up_to});
    SPILE_ASSIGN(const auto keys, groups_.Keys(where, wanted, context));
    if (keys.empty()) {
      SPILE_ASSIGN(Batch none, FromArrow(arrow::RecordBatch::MakeEmpty(scan_.layout.schema)));
      SPILE_TRY(sink({std::move(none)}));
    }
    if (std::ssize(keys) < wanted) return !keys.empty();
    std::vector<Condition> choices;
    for (const StoredKey& key : keys) {
      std::vector<Condition> parts;
      for (size_t i = 0; i < key.size(); ++i) {
        if (!IsLiteral(*scan_.key[i], key[i])) return true;
        parts.push_back({Condition::Op::kEqual, scan_.key[i]->name, key[i]});
      }
      choices.push_back(AllOf(std::move(parts)));
    }
    SPILE_ASSIGN(const auto rows,
                 groups_.Read(AllOf({where, AnyOf(std::move(choices))}), page_rows_, context));
    return rows ? sink({*rows}) : true;
  }

  /// Finds where pages end by reading keys alone, as the read would otherwise do on its way.
  Result<std::vector<StoredKey>> FindPageBounds(size_t threads, const Context& context) {
    std::vector<StoredKey> bounds;
    std::vector<Range> overfull = {{scan_.after, scan_.up_to, true}};
    while (!overfull.empty()) {
      SPILE_TRY(
          ForEachParallel(overfull.size(), threads, context,
                          [&](size_t i, const Context& own) { return Visit(overfull[i], own); }));
      for (Range& range : std::exchange(overfull, {})) {
        for (const Range& part : range.parts) {
          if (part.up_to != range.up_to) bounds.push_back(*part.up_to);
          if (part.overfull) overfull.push_back(part);
        }
        if (range.overfull) overfull.push_back(std::move(range));
      }
    }
    std::ranges::sort(bounds, std::cref(precedes_));
    return bounds;
  }

  Status Read(const Concurrency& concurrency, const RowSink& sink, const Context& context) {
    std::list<Range> ranges = {{scan_.after, scan_.up_to}};
    for (const StoredKey& bound : scan_.page_bounds) {
      if (scan_.after && !precedes_(*scan_.after, bound)) continue;
      ranges.back().up_to = bound;
      ranges.push_back({bound, scan_.up_to});
    }
    return ReadRanges(std::move(ranges), std::bind_front(&RangeReader::Visit, this), concurrency,
                      sink, context);
  }

 private:
  Condition Where(const Range& range) const {
    return AllOf({scan_.where, InRange(scan_.key, range.after, range.up_to)});
  }

  /// All keys of the range, or at least `limit` of them.
  Result<std::vector<StoredKey>> SampleKeys(const Range& range, int64_t limit,
                                            const Context& context) const {
    std::vector<StoredKey> sample;
    for (const Condition& step : Staircase(scan_.key, range.after, range.up_to, range.depth)) {
      SPILE_ASSIGN(auto keys, groups_.Keys(AllOf({scan_.where, step}), limit, context));
      std::ranges::move(keys, std::back_inserter(sample));
      if (std::ssize(sample) >= limit) break;
    }
    return sample;
  }

  /// Reads or splits a range. If that times out, pages get smaller for the next attempt.
  Status Visit(Range& range, const Context& context) {
    const int64_t page_rows = page_rows_;
    Status visited = Try(range, page_rows, context);
    if (visited || visited.error().kind != ErrorKind::kTooLarge || page_rows <= kMinPageRows) {
      return visited;
    }
    page_rows_ = std::min<int64_t>(page_rows_, page_rows / 4);
    return {};
  }

  Status Try(Range& range, int64_t page_rows, const Context& context) const {
    if (!range.overfull) {
      SPILE_ASSIGN(const auto rows, groups_.Read(Where(range), page_rows, context));
      range.rows = rows.value_or(nullptr);
      if (rows) return {};
    }
    if (scan_.key.empty()) return Fail(ErrorKind::kData, "it has no column to page by");
    const int64_t most = page_rows * kPagesOfKeys;
    SPILE_ASSIGN(auto sample, SampleKeys(range, most + 1, context));
    const int64_t seen = std::ssize(sample);
    if (std::exchange(range.overfull, false) && seen <= page_rows) return {};
    const int64_t step = std::max<int64_t>(1, std::min(WithRoomToGrow(page_rows), seen / 2));
    const bool ascends = std::ranges::is_sorted(sample, std::cref(precedes_));
    std::optional<StoredKey> after = range.after;
    for (StoredKey& bound : ChooseBounds(scan_.key, std::move(sample), step)) {
      if (bound != range.up_to) range.parts.push_back({std::exchange(after, bound), bound});
    }
    if (range.parts.empty()) {
      return Fail(ErrorKind::kData,
                  "more than {} rows share a key, or keep changing, so they cannot be paged; raise "
                  "the source's `page_size`, or use `reader: addon`",
                  FormatCount(std::min(seen, page_rows)));
    }
    // Keys that come in order are the first ones. Otherwise the rest may lie before them, too.
    range.parts.front().overfull = seen > most && !ascends;
    range.parts.push_back(
        {after, range.up_to, seen > most, SharedColumns(range.parts.back().after, after)});
    return {};
  }

  const Scan& scan_;
  const ColumnGroups groups_;
  const KeyOrder precedes_;
  std::atomic<int64_t> page_rows_;
};

}  // namespace

Result<std::vector<Partition>> SplitByKeyRanges(TableFunction& function, const Scan& scan,
                                                int64_t rows, int wanted, int threads,
                                                const Context& context) {
  const int64_t page_rows = std::min(scan.page_rows, kMaxPageRows);
  if (!HasKnownOrder(scan.key)) return std::vector<Partition>(1);
  if (std::ssize(scan.sample) * scan.sample_step > WithRoomToGrow(page_rows)) {
    const int64_t step = std::max<int64_t>(1, WithRoomToGrow(page_rows) / scan.sample_step);
    return ToPartitions(ChooseBounds(scan.key, scan.sample, step), wanted);
  }
  if (rows <= kMaxUnsplitPages * page_rows || wanted == 1) return std::vector<Partition>(1);
  SPILE_ASSIGN(ColumnGroups groups, ColumnGroups::Make(function, scan, context));
  SPILE_ASSIGN(auto bounds, RangeReader(scan, std::move(groups)).FindPageBounds(threads, context));
  return ToPartitions(std::move(bounds), wanted);
}

Status ReadByKeyRanges(TableFunction& function, const Scan& scan, const Concurrency& concurrency,
                       const RowSink& sink, const Context& context) {
  SPILE_ASSIGN(ColumnGroups groups, ColumnGroups::Make(function, scan, context));
  RangeReader reader(scan, std::move(groups));
  SPILE_ASSIGN(const bool wanted, reader.Preview(sink, context));
  return wanted ? reader.Read(concurrency, sink, context) : Status();
}

}  // namespace spile::abap
