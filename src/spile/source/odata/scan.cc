#include "spile/source/odata/scan.h"

#include <arrow/record_batch.h>

#include "spile/source/errors.h"
#include "spile/source/kit/rows.h"
#include "spile/source/odata/filter.h"

namespace spile::odata {
namespace {

/// The properties to ask for; none if all are needed, or if naming them is unsafe.
Names Selection(const BoundResource& bound, const Names& columns) {
  const Resource& resource = bound.resource;
  if (resource.kind == Resource::Kind::kFunction) return {};
  Names wanted = resource.aggregates ? bound.raw.columns : columns;
  if (!wanted.empty()) AddMissing(wanted, bound.key);
  if (wanted.size() == resource.properties.size()) return {};
  Names selected;
  for (const std::string& name : wanted) {
    const Property& property = *resource.Find(name);
    if (property.derived) return {};
    AddMissing(selected, {&property.path.front(), 1});
  }
  return selected;
}

/// `typed` gives the types of the columns.
Scan MakeScan(const BoundResource& bound, const Resource& typed, const Names& columns,
              const std::vector<Ordering>& order, const Context& context) {
  const Resource& resource = bound.resource;
  Scan scan{&bound, &context, Layout(typed, columns, bound.key), Selection(bound, columns)};
  scan.page_size = scan.first_page_size =
      RowsPerPage(scan.selected.empty() ? std::ssize(resource.properties) : std::ssize(columns),
                  bound.max_page_size);
  Names terms;
  for (const auto& [column, descending] : order) {
    terms.push_back(PathOf(resource, column) + (descending ? " desc" : ""));
  }
  scan.user_order = Join(terms, ",");
  for (const std::string& column : bound.key) {
    if ((resource.pageable || bound.HasKeyRanges()) && resource.Find(column)->column.sortable &&
        !std::ranges::contains(order, column, &Ordering::column)) {
      terms.push_back(PathOf(resource, column));
    }
  }
  scan.order = Join(terms, ",");
  scan.by_key = order.empty() && bound.CanPageByKey();
  return scan;
}

}  // namespace

bool BoundResource::CanPageByKey() const {
  const auto comparable = [&](const std::string& name) {
    return CanBound(*resource.Find(name)) && resource.Find(name)->column.sortable;
  };
  return !key.empty() && resource.topable && !resource.aggregates &&
         !(resource.c4c && key.size() > 1) && std::ranges::all_of(key, comparable);
}

Result<Scan> Scan::Of(const BoundResource& bound, const Query& query, const Context& context) {
  if (!bound.endpoint) return std::unexpected(bound.endpoint.error());
  const std::vector<Ordering>& order = query.order.empty() ? bound.raw.order : query.order;
  for (const Ordering& by : order) {
    if (bound.resource.Find(by.column)->column.sortable) continue;
    return Fail(ErrorKind::kUsage, "the service cannot sort by {}", by.column);
  }
  Scan scan = MakeScan(bound, bound.resource, query.columns, order, context);
  scan.range = query.range;
  scan.skip = bound.raw.skip;
  scan.top = bound.raw.top;
  scan.first_page_size = std::max<int64_t>(1, query.limit.value_or(scan.page_size));
  return scan;
}

Scan Scan::KeysOnly() const {
  Scan keys = *this;
  if (layout.key.empty()) return keys;
  keys.layout = Layout(resource(), layout.key, layout.key);
  keys.selected = Selection(*bound, layout.key);
  return keys;
}

Scan Scan::Probe(Names columns) const {
  AddMissing(columns, bound->key);
  if (columns.empty()) columns = {resource().properties.front().column.name};
  return MakeScan(*bound, bound->probed, columns, {}, *context).With(filter);
}

Scan Scan::With(std::string other_filter) const {
  Scan other = *this;
  other.filter = std::move(other_filter);
  return other;
}

Scan Scan::Where(const Condition& condition) const {
  return With(AllFilters({filter, ToFilter(condition, bound->probed).text}));
}

std::string Scan::Filter(const KeyRange& within, const Names& columns) const {
  return AllFilters({filter, RangeFilter(within, columns, resource())});
}

std::string Scan::PagePreference() const {
  return resource().tracks_changes || resource().v4 ? Format("odata.maxpagesize={}", page_size)
                                                    : "";
}

Result<std::optional<int64_t>> Scan::Count() const {
  if (!resource().countable) return std::nullopt;
  return endpoint().Count(layout, selected, Filter(range), *context);
}

Result<Batch> Scan::OnlyPage(int64_t max_rows) const {
  constexpr char kInlineCounts[] = "counts beside rows";
  if (!resource().topable || max_rows >= page_size) return Batch();
  const auto fetch = [&](const http::Fields& others) {
    // Some services count only the page, so it has room for one row too many.
    const Options options{.filter = Filter(range), .top = max_rows + 1, .others = others};
    return endpoint().Fetch(Target(options), layout, {.shrinkable = true}, *context);
  };
  const bool inline_count = verdicts().Find(kInlineCounts) != Verdict::kWrong;
  auto reply = fetch(inline_count ? http::Fields{InlineCount(resource())} : http::Fields());
  if (inline_count && !reply &&
      (Declined(reply.error()) || reply.error().kind == ErrorKind::kUnavailable)) {
    reply = fetch({});
    if (reply) verdicts().Set(kInlineCounts, Verdict::kWrong);
  }
  SPILE_TRY(reply);
  const int64_t rows = reply->rows->num_rows();
  if (rows > max_rows || !reply->next.empty()) return Batch();
  if (!reply->count) {
    SPILE_ASSIGN(reply->count, rows > 0 ? Count() : 0);
  }
  return reply->count == rows ? reply->rows : Batch();
}

Result<std::optional<Key>> Scan::KeyAt(const KeyRange& within, int64_t offset) const {
  const Options options{.filter = Filter(within), .order = order, .top = 1, .skip = offset};
  SPILE_ASSIGN(const Reply reply,
               endpoint().Fetch(Target(options), layout, {.shrinkable = true}, *context));
  if (reply.rows->num_rows() == 0) return std::nullopt;
  return KeyColumns(*reply.rows, layout.key).At(0);
}

Hashes HashRows(const arrow::RecordBatch& rows, const Names& columns) {
  const KeyColumns cells(rows, columns.empty() ? rows.schema()->field_names() : columns);
  Hashes hashes(rows.num_rows());
  for (int64_t row = 0; row < rows.num_rows(); ++row) {
    hashes[row] = static_cast<uint64_t>(cells.Hash(row));
  }
  return hashes;
}

}  // namespace spile::odata
