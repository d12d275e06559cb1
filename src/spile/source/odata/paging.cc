#include "spile/source/odata/paging.h"

#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "spile/source/refusal.h"

namespace spile::odata {

Result<ReadEnd> ReadPages(Scan scan, const ReadOptions& options, const PageSink& sink) try {
  // Some services lose rows when they sort, so the last pass does not sort.
  const bool unsorted = options.shortfalls > 1 && !scan.top && scan.skip == 0;
  if (unsorted) scan.order = scan.user_order;
  if (scan.top == 0) return ReadEnd{};
  Pager pager(scan, options, sink);
  const auto from = nlohmann::json::parse(options.checkpoint.empty() ? "{}" : options.checkpoint);
  const bool by_links = from.contains("link") || options.shortfalls > 1;
  bool done = false;
  if (scan.by_key && scan.skip == 0 && options.shortfalls == 0 && !by_links &&
      !from.contains("offset")) {
    SPILE_ASSIGN(done, pager.ByKey(from));
  }
  if (!done && scan.resource().pageable && !scan.layout.key.empty() &&
      (!by_links || scan.skip > 0 || (unsorted && !from.contains("link")))) {
    SPILE_ASSIGN(done, pager.ByOffset(from));
    if (!done && scan.skip > 0) {
      return Fail(ErrorKind::kData, "the service does not honour the $skip of `query`");
    }
  }
  if (!done || (unsorted && options.counted)) SPILE_TRY(pager.ByLinks(from, scan.top));
  return pager.end();
} catch (const nlohmann::json::exception& error) {
  return Fail(ErrorKind::kMalformed, "a checkpoint cannot be used: {}", error.what());
}

Result<std::optional<Reply>> Pager::FetchPage(Options asked, int earlier_pages) {
  constexpr int64_t kMinPageSize = 4;
  asked.top = scan_.top && emitted_.empty() ? std::min(page_size_, *scan_.top) : page_size_;
  const FetchOptions how{.like = previous_, .shrinkable = page_size_ > kMinPageSize};
  auto reply = scan_.endpoint().Fetch(scan_.Target(asked), scan_.layout, how, *scan_.context);
  if (reply) {
    if (++successes_ >= successes_to_grow_) {
      page_size_ = std::min(scan_.page_size, page_size_ * 2);
      successes_ = 0;
    }
    previous_ = reply->rows;
    largest_page_ = std::max(largest_page_, previous_->num_rows());
    const bool small = previous_->num_rows() * 2 < std::min(largest_page_, *asked.top);
    small_pages_ = small ? small_pages_ + 1 : 0;
    return *std::move(reply);
  }
  const ErrorKind kind = reply.error().kind;
  if (kind == ErrorKind::kTooLarge && how.shrinkable) {
    page_size_ = std::max(kMinPageSize, page_size_ / 4);
    successes_to_grow_ = std::max<int64_t>(successes_to_grow_ * 2, 32);
    successes_ = 0;
    scan_.context->progress->Step(Format("reading smaller pages, of {} rows", page_size_));
    return FetchPage(std::move(asked), earlier_pages);
  }
  if (kind == ErrorKind::kRefused && earlier_pages == 0) sorts_by_key_ = false;
  if (kind == ErrorKind::kRefused && earlier_pages < 2) return std::nullopt;
  if (kind == ErrorKind::kUnavailable && earlier_pages == 1) return std::nullopt;
  return std::unexpected(reply.error());
}

Result<bool> Pager::Emit(Batch rows, std::string checkpoint) {
  if (scan_.top) {
    // The user's `$top` counts distinct rows.
    const KeyColumns keys(*rows, scan_.layout.key);
    int64_t row = 0;
    for (; row < rows->num_rows() && std::ssize(emitted_) < *scan_.top; ++row) {
      emitted_.insert(scan_.layout.key.empty() ? Int128(emitted_.size()) : keys.Hash(row));
    }
    rows = rows->Slice(0, row);
    checkpoint.clear();
  }
  SPILE_ASSIGN(const bool more, sink_({std::move(rows), std::move(checkpoint)}));
  return more && (!scan_.top || std::ssize(emitted_) < *scan_.top);
}

Status Pager::CheckForMore(int64_t rows) {
  constexpr int64_t kBeyondAnyTable = 1'000'000'000;
  if (options_.counted || !scan_.resource().pageable) return {};
  Scan unsorted = scan_;
  unsorted.order.clear();
  auto beyond = unsorted.KeyAt(scan_.range, scan_.skip + rows);
  if (beyond && *beyond) {
    // A service that ignores $skip has a row at any offset.
    beyond = unsorted.KeyAt(scan_.range, kBeyondAnyTable);
    if (!beyond || !*beyond) end_.at_least = rows + 1;
  }
  if (!beyond && !Declined(beyond.error())) return std::unexpected(beyond.error());
  return {};
}

}  // namespace spile::odata
