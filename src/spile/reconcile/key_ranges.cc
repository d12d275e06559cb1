#include "spile/reconcile/key_ranges.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include "spile/core/cell.h"

namespace spile {
namespace {

std::weak_ordering CompareKeys(const arrow::ArrayVector& left, int64_t left_row,
                               const arrow::ArrayVector& right, int64_t right_row) {
  for (size_t i = 0; i < left.size(); ++i) {
    const auto rank = CompareCells(*left[i], left_row, *right[i], right_row);
    if (rank != 0) return rank;
  }
  return std::weak_ordering::equivalent;
}

/// Appends a range that has no digest, or joins it to the last if both are small.
void AppendJoining(std::vector<ComparedRange>& ranges, const ComparedRange& next,
                   int64_t rows_each) {
  const bool joins = !ranges.empty() && ranges.back().digest.empty() &&
                     std::min(ranges.back().rows, next.rows) <= rows_each / 4 &&
                     ranges.back().rows + next.rows <= rows_each + rows_each / 4;
  if (!joins) return ranges.push_back(next);
  ComparedRange& last = ranges.back();
  last = {next.up_to, last.rows + next.rows, std::min(last.compared_at, next.compared_at), "",
          last.active || next.active};
}

}  // namespace

std::optional<RangeFinder> RangeFinder::Make(const Projection& projection,
                                             const std::vector<ComparedRange>& ranges) {
  std::vector<Key> keys;
  for (const ComparedRange& range : ranges) {
    if (range.up_to) keys.push_back(*range.up_to);
  }
  const auto bounds = BatchOfKeys(projection.Narrowed().TableColumns(), keys);
  if (!bounds || keys.size() + 1 != ranges.size() || ranges.back().up_to) return std::nullopt;
  const arrow::ArrayVector& columns = (*bounds)->columns();
  for (int64_t row = 1; row < (*bounds)->num_rows(); ++row) {
    if (CompareKeys(columns, row - 1, columns, row) >= 0) return std::nullopt;
  }
  return RangeFinder(*bounds);
}

Status RangeFinder::Visit(const Batch& rows, const Visitor& visit) const {
  SPILE_ASSIGN(const Batch shaped, Conform(rows, bounds_->schema()));
  const arrow::ArrayVector& keys = shaped->columns();
  const arrow::ArrayVector& bounds = bounds_->columns();
  const KeyColumns cells(*shaped, bounds_->schema()->field_names());
  const int64_t last = bounds_->num_rows();
  int64_t range = 0;
  for (int64_t row = 0; row < shaped->num_rows(); ++row) {
    if (std::ranges::any_of(keys, [&](const auto& column) { return column->IsNull(row); })) {
      visit(std::nullopt, cells, row);
      continue;
    }
    const auto is_beyond = [&](int64_t bound) { return CompareKeys(keys, row, bounds, bound) > 0; };
    // Keys mostly come in order.
    if ((range < last && is_beyond(range)) || (range > 0 && !is_beyond(range - 1))) {
      const auto all = std::views::iota(int64_t{0}, last);
      range = static_cast<int64_t>(std::ranges::partition_point(all, is_beyond) - all.begin());
    }
    visit(range, cells, row);
  }
  return {};
}

Status RangeFinder::Visit(sql::Database& database, const std::string& keys, const Visitor& visit,
                          const Context& context) const {
  return database.Query(
      "FROM " + keys, [&](const Batch& rows) { return Visit(rows, visit); }, context);
}

std::vector<ComparedRange> RangesRead(const QueryOutcome& read, const KeyRange& range,
                                      Micros read_at, size_t others) {
  constexpr size_t kMaxRanges = 25'000;
  std::vector<ComparedRange> ranges;
  for (const auto& [last, rows, digest] : read.blocks.value_or(std::vector<DigestedBlock>())) {
    ranges.push_back({last, rows, read_at, digest});
  }
  if (ranges.empty() || ranges.size() + others > kMaxRanges) {
    ranges = {{.rows = read.rows, .compared_at = read_at}};
  }
  ranges.back().up_to = range.up_to;
  return ranges;
}

Status TouchRanges(const StagedTable& table, std::span<const Part> parts, Coverage& coverage) {
  if (parts.empty()) return {};
  const auto finder = RangeFinder::Make(table.projection, coverage.ranges);
  bool placed = finder && coverage.ranges.size() > 1;
  const auto touch = [&](std::optional<size_t> range, const KeyColumns& /*keys*/, int64_t /*row*/) {
    if (!range) placed = false;
    if (!range) return;
    coverage.ranges[*range].digest.clear();
    coverage.ranges[*range].active = true;
  };
  const Names key = table.projection.NamesOf(table.projection.key());
  for (const Part& part : parts) {
    if (!placed) break;
    SPILE_TRY(ReadPart(*table.table.Staging(), part, key,
                       [&](const Batch& rows) { return finder->Visit(rows, touch); }));
  }
  if (!placed)
    coverage.Collapse(
        std::max(coverage.ranges.size() == 1 ? coverage.ranges[0].rows : 0, table.table.rows()));
  return {};
}

Status ResizeRanges(const StagedTable& table, const std::string& keys, int64_t rows_each,
                    Coverage& coverage, const Context& context) {
  const std::vector<ComparedRange> old = coverage.ranges;
  std::vector<std::vector<Key>> cuts(old.size());
  std::vector<int64_t> counts(old.size());
  int64_t total = 0;
  bool nulls = false;
  std::optional<Int128> previous;
  const auto count = [&](std::optional<size_t> range, const KeyColumns& cells, int64_t row) {
    // A key's versions count once. DISTINCT would take more memory than the sort does.
    const Int128 key = cells.Hash(row);
    if (std::exchange(previous, key) == key) return;
    ++total;
    nulls = nulls || !range;
    if (range && ++counts[*range] % rows_each == 0) cuts[*range].push_back(cells.At(row));
  };
  SPILE_TRY(RangeFinder::Make(table.projection, old)
                .value()
                .Visit(table.database, Format("(FROM {} ORDER BY ALL)", keys), count, context));
  if (nulls) {
    coverage.Collapse(total);
    return {};
  }
  coverage.ranges.clear();
  for (size_t i = 0; i < old.size(); ++i) {
    if (!old[i].digest.empty()) {
      coverage.ranges.push_back(old[i]);
      continue;
    }
    // A cut at a range's last key would leave nothing after it.
    if (!cuts[i].empty() && counts[i] % rows_each == 0) cuts[i].pop_back();
    ComparedRange piece = old[i];
    for (const Key& cut : cuts[i]) {
      piece.up_to = cut;
      piece.rows = rows_each;
      AppendJoining(coverage.ranges, piece, rows_each);
    }
    piece.up_to = old[i].up_to;
    piece.rows = counts[i] - std::ssize(cuts[i]) * rows_each;
    AppendJoining(coverage.ranges, piece, rows_each);
  }
  return {};
}

}  // namespace spile
