#include "sandbox/odata/page.h"

#include "sandbox/base/text.h"
#include "sandbox/odata/error.h"

namespace sandbox::odata {
namespace {

size_t PageLimit(const Call& call, const Target& target, const Query& query) {
  if (target.set->kind == SetKind::kFunction) return SIZE_MAX;
  const Service& service = call.service;
  const size_t usual = query.top ? service.max_page : service.default_page;
  return CapPage(call, PreferredPageSize(call).value_or(usual));
}

/// Whether the rows can be sent as a slice of the set's prerendered JSON.
bool IsSlice(const Call& call, const Page& page, const std::vector<size_t>& positions) {
  const auto is_gap = [](size_t a, size_t b) { return b != a + 1; };
  return page.set->prerendered && WantsJson(call.request) && !page.is_entity &&
         page.columns.size() == page.set->table.columns.size() && !positions.empty() &&
         std::ranges::adjacent_find(positions, is_gap) == positions.end();
}

/// A skip token is a mere offset. C4C's counts from one.
int64_t TokenBase(const Call& call) { return call.service.dialect == Dialect::kC4c ? 1 : 0; }

Result<size_t> RowsDelivered(const Call& call) {
  const auto token = call.request.Option("$skiptoken");
  if (!token) return 0;
  const auto offset = ParseDigits(*token);
  if (offset < TokenBase(call)) return Fail(400, Format("Invalid skip token '{}'", *token));
  return *offset - TokenBase(call);
}

/// The rows that $skip and $top leave of `count`.
size_t Wanted(const Query& query, size_t count) {
  return std::min(count - std::min(count, query.skip), query.top.value_or(SIZE_MAX));
}

Selection Selected(const Call& call, const Target& target, const Query& query) {
  Selection selection(target.set->table, query.condition);
  if (call.faults.up_to_rows > 0 && !call.service.is_odp)
    selection.KeepFirst(call.faults.up_to_rows);
  return selection;
}

}  // namespace

void Page::Add(const Row& row) {
  Add([&](const Column& column) { return column.Shown(row); });
}

void Page::Add(const ValueOf& value_of) {
  Record record{KeyPredicate(set->table.Keys(), value_of)};
  record.values.reserve(columns.size());
  for (const Column* column : columns) record.values.push_back(value_of(*column));
  records.push_back(std::move(record));
}

Result<Page> ReadPage(const Call& call, const Target& target, const Query& query) {
  const Faults& faults = call.faults;
  const Table& table = target.set->table;
  Selection selection = Selected(call, target, query);
  if (faults.sort_loses > 0 && !query.order.empty()) selection.DropEvery(faults.sort_loses);
  const size_t count = selection.Count();
  if (target.shape == Shape::kEntity && count == 0) return NoSuchSegment(target.set->type);

  SANDBOX_LET(delivered, RowsDelivered(call));
  const size_t left = Wanted(query, count) - std::min(Wanted(query, count), delivered);
  const size_t limit = PageLimit(call, target, query);
  const size_t fresh = std::min(left, limit);
  SANDBOX_TRY(CheckPageSize(faults, fresh));

  const size_t repeated = std::min<size_t>(delivered, faults.repeat_rows);
  const size_t first = query.skip + delivered - repeated;
  const std::vector<size_t> positions =
      faults.unordered && query.order.empty()
          ? selection.ShuffledWindow(call.random, first, repeated + fresh)
          : selection.Window(query.order, first, repeated + fresh);

  Page page{
      .set = target.set, .columns = query.columns, .is_entity = target.shape == Shape::kEntity};
  if (IsSlice(call, page, positions)) {
    page.prerendered = target.set->prerendered->Rows(positions.front(), positions.size());
    page.prerendered_rows = positions.size();
  } else {
    for (size_t position : positions) page.Add(table.at(position));
  }
  if (query.with_count) page.count = count;
  if (fresh < left && !faults.no_next_link) {
    page.next_link = LinkWith(call, Format("$skiptoken={}", delivered + fresh + TokenBase(call)));
  }
  if (PreferredPageSize(call)) page.preferences.push_back(Format("odata.maxpagesize={}", limit));
  return page;
}

Result<size_t> ReadCount(const Call& call, const Target& target, const Query& query) {
  if (call.faults.no_count)
    return Fail(501, "$count is not implemented in the data provider class");
  return Wanted(query, Selected(call, target, query).Count());
}

size_t CapPage(const Call& call, size_t rows) {
  rows = std::min(rows, call.service.max_page);
  return call.faults.page_cap > 0 ? std::min<size_t>(rows, call.faults.page_cap) : rows;
}

Result<> CheckPageSize(const Faults& faults, size_t rows) {
  if (faults.timeout_above == 0 || std::cmp_less_equal(rows, faults.timeout_above)) return {};
  return Fail(504, "Connection timed out");
}

}  // namespace sandbox::odata
