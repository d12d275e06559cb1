#include "spile/source/odata/paging.h"

#include <algorithm>

#include <arrow/record_batch.h>

#include "spile/source/refusal.h"

namespace spile::odata {

Result<Reply> Paging::FetchPage(Options asked) {
  while (true) {
    asked.top = size_.rows();
    if (scan.top && emitted_.empty()) asked.top = std::min(size_.rows(), *scan.top);
    auto reply = scan.Fetch(asked, {.like = like_, .shrinkable = size_.CanShrink()}, context);
    if (reply) {
      SPILE_TRY(DropTombstones(*reply));
      size_.Succeed();
      like_ = reply->rows;
      largest_page_ = std::max(largest_page_, reply->rows->num_rows());
      const bool trickle = reply->rows->num_rows() * 2 < std::min(largest_page_, *asked.top);
      trickles_ = trickle ? trickles_ + 1 : 0;
      return reply;
    }
    if (reply.error().kind != ErrorKind::kTooLarge || !size_.CanShrink()) return reply;
    size_.Shrink();
    context.progress->Step(Format("reading smaller pages, of {} rows", size_.rows()));
  }
}

bool Paging::RulesOutWay(const Error& error, int earlier_pages) {
  if (earlier_pages == 0 && error.kind == ErrorKind::kRefused) ordered_ = false;
  return earlier_pages < 2 && (error.kind == ErrorKind::kRefused ||
                               (earlier_pages > 0 && error.kind == ErrorKind::kUnavailable));
}

Result<bool> Paging::Emit(Batch rows, std::string checkpoint) {
  if (scan.top) {
    // The user's `$top` counts distinct rows.
    const KeyColumns keys(*rows, scan.layout.key);
    int64_t row = 0;
    for (; row < rows->num_rows() && std::ssize(emitted_) < *scan.top; ++row) {
      emitted_.insert(scan.layout.key.empty() ? Int128(emitted_.size()) : keys.Hash(row));
    }
    rows = rows->Slice(0, row);
    checkpoint.clear();
  }
  SPILE_ASSIGN(const bool more, sink_({std::move(rows), std::move(checkpoint)}));
  return more && (!scan.top || std::ssize(emitted_) < *scan.top);
}

Status Paging::LookBeyond(int64_t rows) {
  constexpr int64_t kBeyondAnyTable = 1'000'000'000;
  if (options.counted || !scan.resource().pageable) return {};
  Scan unsorted = scan;
  unsorted.order.clear();
  auto beyond = unsorted.KeyAt(scan.range, scan.skip + rows, context);
  if (beyond && *beyond) {
    // A service that ignores $skip has a row anywhere.
    beyond = unsorted.KeyAt(scan.range, kBeyondAnyTable, context);
    if (!beyond || !*beyond) end.at_least = rows + 1;
  }
  if (!beyond && !Declined(beyond.error())) return std::unexpected(beyond.error());
  return {};
}

}  // namespace spile::odata
