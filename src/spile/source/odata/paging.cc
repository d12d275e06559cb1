#include <memory_resource>
#include <set>
#include <unordered_set>

#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "spile/source/errors.h"
#include "spile/source/odata/links.h"
#include "spile/source/odata/scan.h"

namespace spile::odata {
namespace {

bool Overlap(const Hashes& left, const Hashes& right) {
  std::pmr::monotonic_buffer_resource memory;
  const std::pmr::unordered_set<uint64_t> known(left.begin(), left.end(), left.size(), &memory);
  return std::ranges::any_of(right, [&](uint64_t hash) { return known.contains(hash); });
}

/// With no count, no paging and no link, a round number of rows is the only sign of a cap.
Status CheckNotCapped(const Scan& scan, int64_t rows, bool capped) {
  if ((!capped && (rows == 0 || rows % 50 != 0)) || (scan.top && *scan.top <= rows) ||
      scan.resource().kind == Resource::Kind::kFunction) {
    return {};
  }
  return Fail(ErrorKind::kData,
              "the service sent exactly {0} rows, and can neither count nor page, so it may have "
              "stopped there; if those are all, say so with `query: $top={0}`",
              rows);
}

/// One call of `ReadPages`. Each method continues `from` its own kind of checkpoint, and otherwise
/// starts over.
class Pager {
 public:
  Pager(const Scan& scan, const ReadOptions& options, const PageSink& sink)
      : scan_(scan),
        options_(options),
        sink_(sink),
        page_size_(std::min(scan.first_page_size, scan.page_size)) {}

  /// Asks for the keys after the last one, which no change elsewhere in the table can disturb.
  /// False if the service does not support that.
  Result<bool> ByKey(const nlohmann::json& from) {
    const Names& key = scan_.layout.key;
    KeyRange range = scan_.range;
    if (const Names after = from.value("after", Names()); !after.empty()) {
      range.after = Key(after.begin(), after.end());
    }
    int64_t total = from.value("rows", int64_t{0});
    Hashes previous;
    std::string next_link;
    for (int pages = 0;; ++pages) {
      SPILE_ASSIGN(const auto reply,
                   FetchPage({.filter = scan_.Filter(range), .order = scan_.order}, pages));
      if (!reply) return false;
      Batch rows = reply->rows;
      // Some services take `gt` for `ge`.
      if (rows->num_rows() > 0 && KeyColumns(*rows, key).At(0) == range.after) {
        if (rows->num_rows() == 1 && largest_page_ == 1) return false;
        rows = rows->Slice(1);
      }
      if (rows->num_rows() == 0) break;
      Hashes current = HashRows(*rows, key);
      if (Overlap(previous, current)) return false;
      previous = std::move(current);
      // A second row with a page's last key would be skipped. If neither a count nor `CheckForMore`
      // would show that, the next page begins with that key.
      if (!options_.counted && !scan_.resource().pageable && previous.size() > 1)
        previous.pop_back();
      next_link = reply->next;
      range.after = KeyColumns(*rows, key).At(std::ssize(previous) - 1);
      if (!IsComparable(*range.after)) return false;
      total += std::ssize(previous);
      const nlohmann::json checkpoint = {{"after", *range.after}, {"rows", total}};
      SPILE_ASSIGN(const bool more, Emit(rows, checkpoint.dump()));
      if (!more || range.after == range.up_to || OnlyInsertsRemain()) return true;
    }
    // No key follows the last one. If the last page's link has rows all the same, keys were
    // skipped.
    if (!next_link.empty()) {
      SPILE_ASSIGN(const Reply reply,
                   scan_.endpoint().Fetch(next_link, scan_.layout, {}, *scan_.context));
      if (reply.rows->num_rows() > 0) return false;
    }
    SPILE_TRY(CheckForMore(total));
    return true;
  }

  /// Starts each page inside the previous one. If deletes have shifted the rows so that a page
  /// starts with an unknown row, it asks again from further back. False if the service does not
  /// support offsets.
  Result<bool> ByOffset(const nlohmann::json& from) {
    constexpr int64_t kOverlapRows = 10;
    constexpr int kMaxMisses = 8;
    Hashes previous = from.value("seam", Hashes());
    std::unordered_set<uint64_t> known(previous.begin(), previous.end());
    int64_t offset = from.value("offset", int64_t{0});
    int64_t overlap = std::ssize(previous);
    const int64_t resumed_at = offset;
    for (int pages = 0, misses = 0, restarts = 0; restarts < 3; ++pages) {
      const int64_t start = std::max<int64_t>(0, offset - overlap);
      const Options asked{
          .filter = scan_.Filter(scan_.range), .order = scan_.order, .skip = scan_.skip + start};
      SPILE_ASSIGN(const auto reply, FetchPage(asked, pages));
      if (!reply) return false;
      Hashes current = HashRows(*reply->rows, scan_.layout.key);
      if (start > 0 && overlap > 0 && (current.empty() || !known.contains(current.front()))) {
        overlap = ++misses < kMaxMisses ? overlap * 8 : offset;
        if (overlap >= offset) ++restarts;
        continue;
      }
      if (current.empty()) {
        end_.at_least = start;
        if (!scan_.order.empty()) SPILE_TRY(CheckForMore(start));
        return true;
      }
      if (current == previous && start > 0) return false;
      if (overlap == 0 && start > 0 && largest_page_ == 1) end_.gapless = false;
      const bool fresh = !known.contains(current.back());
      known.insert(current.begin(), current.end());
      const bool advanced = start + std::ssize(current) > offset;
      offset = start + std::ssize(current);
      if (offset - resumed_at > 2 * std::ssize(known) + kOverlapRows) return false;
      // A short page that ends where the last one did may be the end. Ask once more, with no
      // overlap.
      const bool at_end = !fresh && !advanced && std::ssize(current) < largest_page_;
      overlap = at_end ? 0 : std::min({kOverlapRows, std::ssize(current) / 2, page_size_ / 2});
      if (fresh) misses = 0;
      const nlohmann::json checkpoint = {{"offset", offset},
                                         {"seam", Hashes(current.end() - overlap, current.end())}};
      previous = std::move(current);
      SPILE_ASSIGN(const bool more, Emit(reply->rows, checkpoint.dump()));
      if (!more || OnlyInsertsRemain()) return true;
    }
    return false;
  }

  /// Leaves paging to the service, whose tokens may be mere offsets.
  Status ByLinks(const nlohmann::json& from, std::optional<int64_t> top) {
    constexpr int64_t kEveryRow = 2'000'000'000;
    const Options asked{.filter = scan_.Filter(scan_.range),
                        .order = sorts_by_key_ ? scan_.order : scan_.user_order,
                        .top = scan_.resource().topable ? top : std::nullopt,
                        .skip = scan_.skip};
    const std::string start = scan_.Target(asked);
    LinkProgress progress = LinkProgress::From(from);
    const bool resumed = !progress.link.empty();
    SPILE_ASSIGN(const std::string target, resumed ? RestoredLink(progress.link, start) : start);
    const auto visit = [&](const Reply& reply) -> Result<bool> {
      const bool first = progress.link.empty();
      if (const int64_t rows = reply.rows->num_rows(); first && reply.next.empty()) {
        // If a page with `$top` held far more rows, the service has a default for `$top`.
        const bool capped = rows * 10 < largest_page_ * 9;
        if (capped && !top) return ByLinks(from, kEveryRow).transform([] { return false; });
        if (capped || top == kEveryRow || !options_.counted) {
          SPILE_TRY(CheckNotCapped(scan_, rows, capped));
        }
      }
      progress.Advance(reply, scan_.layout);
      // The engine keeps the rows of every pass if they have a key, so a second pass needs no
      // audit.
      const bool second_pass = options_.shortfalls > 0 && !scan_.layout.key.empty();
      end_.gapless = first;
      if (reply.next.empty() && !first && !second_pass) {
        SPILE_ASSIGN(end_.gapless, AuditLinks(scan_, asked, progress, options_.counted));
      }
      return Emit(reply.rows, progress.Checkpoint(start));
    };
    const FetchOptions how{.prefer = scan_.PagePreference(), .saved_link = resumed};
    return scan_.endpoint().Follow(target, scan_.layout, how, visit, *scan_.context);
  }

  const ReadEnd& end() const { return end_; }

 private:
  /// Gets a page, a smaller one if that times out. Nothing if the failure of one of the first two
  /// pages may just mean that the service cannot sort or compare keys.
  Result<std::optional<Reply>> FetchPage(Options asked, int earlier_pages) {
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

  /// Passes rows to the sink, and answers whether more are wanted.
  Result<bool> Emit(Batch rows, std::string checkpoint) {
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

  /// Ends a read of `rows` rows that no count will check, by asking for one more row. It asks
  /// without an order, because some services lose rows when they sort.
  Status CheckForMore(int64_t rows) {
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

  /// A busy table can gain a row between any two requests, so that no page is ever empty. A counted
  /// read stops after ten small pages in a row, and the count shows whether that was the end.
  bool OnlyInsertsRemain() const { return options_.counted && small_pages_ >= 10; }

  const Scan& scan_;
  const ReadOptions& options_;
  const PageSink& sink_;
  ReadEnd end_;
  Batch previous_;
  std::set<Int128> emitted_;  ///< Only kept under a `$top`.
  bool sorts_by_key_ = true;  ///< False once the service has refused that order.

  // The page size drops at once when a page times out, and grows again only slowly.
  int64_t page_size_;
  int64_t successes_ = 0;
  int64_t successes_to_grow_ = 1;
  int64_t largest_page_ = 0;
  int small_pages_ = 0;
};

}  // namespace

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

}  // namespace spile::odata
