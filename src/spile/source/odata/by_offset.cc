#include <unordered_set>

#include <nlohmann/json.hpp>

#include "spile/source/odata/paging.h"

namespace spile::odata {

Result<bool> Pager::ByOffset(const nlohmann::json& from) {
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
    // A short page that ends where the last one did may be the end. Ask once more, with no overlap.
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

}  // namespace spile::odata
