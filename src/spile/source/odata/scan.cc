#include "spile/source/odata/scan.h"

#include <algorithm>

#include <arrow/record_batch.h>

#include "spile/source/odata/filter.h"
#include "spile/source/refusal.h"

namespace spile::odata {

Scan Scan::KeysOnly() const {
  Scan keys = *this;
  if (layout.key.empty()) return keys;
  keys.layout = Layout(resource(), layout.key, layout.key);
  keys.selected = selected_key;
  return keys;
}

Key Scan::KeyOf(const Batch& rows, int64_t row) const {
  return KeyColumns(*rows, layout.key).At(row);
}

std::string Scan::PagePreference() const {
  return resource().tracks_changes || resource().v4 ? Format("odata.maxpagesize={}", page_size)
                                                    : "";
}

Scan Scan::With(std::string other_filter) const {
  Scan other = *this;
  other.filter = std::move(other_filter);
  return other;
}

std::string Scan::Filter(const KeyRange& within, const Names& columns) const {
  return AllFilters({filter, RangeFilter(within, columns, resource())});
}

Result<std::optional<int64_t>> Scan::Count(const Context& context) const {
  return endpoint->Count(layout, selected, Filter(range), context);
}

Result<Reply> Scan::Fetch(const Options& options, const FetchOptions& how,
                          const Context& context) const {
  return endpoint->Fetch(endpoint->Target(resource(), selected, options), layout, how, context);
}

Result<std::optional<Key>> Scan::KeyAt(const KeyRange& within, int64_t skip,
                                       const Context& context) const {
  const Options options{.filter = Filter(within), .order = order, .top = 1, .skip = skip};
  SPILE_ASSIGN(const Reply reply, Fetch(options, {.shrinkable = true}, context));
  if (reply.rows->num_rows() == 0) return std::nullopt;
  return KeyOf(reply.rows, 0);
}

Fingerprints FingerprintsOf(const arrow::RecordBatch& rows, const Names& columns) {
  const KeyColumns cells(rows, columns);
  Fingerprints prints(rows.num_rows());
  for (int64_t row = 0; row < rows.num_rows(); ++row) {
    prints[row] = static_cast<uint64_t>(cells.Hash(row));
  }
  return prints;
}

bool IsComparable(const Key& key) {
  return !std::ranges::contains(key, std::optional<std::string>());
}

Result<std::vector<Slice>> SplitScan(const Scan& scan, int64_t rows, int wanted,
                                     const Context& context) {
  std::vector<Slice> whole = {{scan.range}};
  const int64_t step = (rows + wanted - 1) / wanted;
  std::vector<Key> bounds;
  // Each probe starts after the previous bound, which keeps offsets short. Two probes that find
  // the same key expose a service that ignores the filter, so there are always two.
  while (std::ssize(bounds) < std::max(wanted - 1, 2)) {
    const KeyRange rest{bounds.empty() ? scan.range.after : bounds.back(), scan.range.up_to};
    const auto bound = scan.KeyAt(rest, step - 1, context);
    if (!bound && Declined(bound.error())) return whole;
    if (!bound) return std::unexpected(bound.error());
    if (!*bound) break;
    if (!IsComparable(**bound) || std::ranges::contains(bounds, **bound)) return whole;
    bounds.push_back(**bound);
  }
  if (bounds.empty()) return whole;
  // A service that drops the upper bound, or joins both with `or`, finds rows in an empty range.
  const auto stray = scan.KeyAt({bounds.front(), bounds.front()}, 0, context);
  if (!stray || *stray) return context.Check().transform([&] { return whole; });
  bounds.resize(std::min<size_t>(bounds.size(), wanted - 1));
  std::vector<Slice> slices = whole;
  for (const Key& bound : bounds) {
    slices.back().range.up_to = bound;
    slices.push_back({{bound, scan.range.up_to}});
  }
  return slices;
}

}  // namespace spile::odata
