#include "spile/source/ariba/synchronous.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include "spile/core/cell_order.h"
#include "spile/source/ariba/decoder.h"

namespace spile::ariba {
namespace {

constexpr int64_t kMaxRecords = 1000;

std::unexpected<Error> TooMany(const View& view) {
  return Fail(ErrorKind::kTooLarge,
              "a lookup reads at most {} of Ariba's records, and this one needs more; use LIMIT "
              "without ORDER BY{}, or copy the table and use `spile sql`",
              FormatCount(kMaxRecords),
              view.time ? Format(", or bound {} in WHERE", view.time->lower.field) : "");
}

/// Orders two batches of one row each, with nulls last.
bool Precedes(const Batch& left, const Batch& right, const std::vector<Ordering>& order) {
  for (const auto& [column, descending] : order) {
    const auto ours = left->GetColumnByName(column);
    const auto theirs = right->GetColumnByName(column);
    if (ours->IsNull(0) != theirs->IsNull(0)) return theirs->IsNull(0);
    const auto rank = CompareCells(*ours, 0, *theirs, 0);
    if (rank != 0) return (rank < 0) != descending;
  }
  return false;
}

Status ReadPages(const View& view, const std::vector<std::optional<Window>>& windows,
                 const Names& columns, const PageSink& sink, const Context& context) {
  int64_t records = 0;
  for (const auto& window : windows) {
    Names tokens = {""};
    do {
      if (records >= kMaxRecords) return TooMany(view);
      SPILE_ASSIGN(const RecordPage page,
                   view.api->Records(view.Select(window), tokens.back(), context));
      if (!page.next_token.empty() && Contains(tokens, page.next_token)) {
        return Fail(ErrorKind::kData, "Ariba repeats the page token {}",
                    Abbreviate(page.next_token));
      }
      tokens.push_back(page.next_token);
      SPILE_ASSIGN(const Records decoded, DecodePage(page.body, view.layout, columns));
      records += decoded.rows->num_rows();
      SPILE_ASSIGN(const bool more, sink({decoded.rows}));
      if (!more) return {};
    } while (!tokens.back().empty());
  }
  return {};
}

}  // namespace

Status ReadSynchronously(const View& view, const std::vector<std::optional<Window>>& windows,
                         const Query& query, const PageSink& sink, const Context& context) {
  for (const Ordering& ordering : query.order) {
    if (FindColumn(view.layout.columns, ordering.column).value()->sortable) continue;
    return Fail(ErrorKind::kUsage, "{} is nested, and has no order", ordering.column);
  }
  if (!query.limit || !query.order.empty()) {
    int64_t records = 0;
    for (const auto& window : windows) {
      SPILE_ASSIGN(const int64_t count, view.api->Count(view.Select(window), context));
      records += count;
      if (records > kMaxRecords) return TooMany(view);
    }
  }
  if (query.order.empty()) return ReadPages(view, windows, query.columns, sink, context);

  std::vector<Batch> rows;
  const PageSink collect = [&](const Page& page) -> Result<bool> {
    for (int64_t row = 0; row < page.rows->num_rows(); ++row) {
      rows.push_back(page.rows->Slice(row, 1));
    }
    return true;
  };
  SPILE_TRY(ReadPages(view, windows, query.columns, collect, context));
  std::ranges::stable_sort(rows, [&](const Batch& left, const Batch& right) {
    return Precedes(left, right, query.order);
  });
  for (const Batch& row : rows) {
    SPILE_ASSIGN(const bool more, sink({row}));
    if (!more) break;
  }
  return {};
}

}  // namespace spile::ariba
