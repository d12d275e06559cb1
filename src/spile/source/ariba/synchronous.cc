#include "spile/source/ariba/synchronous.h"

#include <arrow/record_batch.h>

#include "spile/source/ariba/decoder.h"
#include "spile/source/kit/rows.h"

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

  arrow::RecordBatchVector pages;
  const PageSink collect = [&](const Page& page) -> Result<bool> {
    pages.push_back(page.rows);
    return true;
  };
  SPILE_TRY(ReadPages(view, windows, query.columns, collect, context));
  if (pages.empty()) return {};
  SPILE_ASSIGN(const Batch rows, SortRows(std::move(pages), query.order, Nulls::kLast));
  // Ariba's pages may repeat a key, which one page of ours must not.
  for (int64_t row = 0; row < rows->num_rows(); ++row) {
    SPILE_ASSIGN(const bool more, sink({rows->Slice(row, 1)}));
    if (!more) break;
  }
  return {};
}

}  // namespace spile::ariba
