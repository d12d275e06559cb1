#include <algorithm>
#include <unordered_set>

#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "spile/source/odata/paging.h"

namespace spile::odata {

Result<Ending> PageByOffset(Paging& paging, const nlohmann::json& from) {
  constexpr int64_t kSeamRows = 10;
  constexpr int kMaxMisses = 8;
  const Scan& scan = paging.scan;
  Fingerprints previous = from.value("seam", Fingerprints());
  std::unordered_set<uint64_t> known(previous.begin(), previous.end());
  int64_t offset = from.value("offset", int64_t{0});
  int64_t back = std::ssize(previous);
  const int64_t resumed_at = offset;
  int restarts = 0;
  for (int pages = 0, misses = 0; restarts < 3; ++pages) {
    const int64_t start = std::max<int64_t>(0, offset - back);
    const auto reply = paging.FetchPage(
        {.filter = scan.Filter(scan.range), .order = scan.order, .skip = scan.skip + start});
    if (!reply && paging.RulesOutWay(reply.error(), pages)) return Ending::kNotHonoured;
    if (!reply) return std::unexpected(reply.error());
    Fingerprints current = FingerprintsOf(*reply->rows, scan.layout.key);
    if (start > 0 && back > 0 && (current.empty() || !known.contains(current.front()))) {
      back = ++misses < kMaxMisses ? back * 8 : offset;
      if (back >= offset) ++restarts;
      continue;
    }
    if (current.empty()) {
      paging.end.at_least = start;
      if (!scan.order.empty()) SPILE_TRY(paging.LookBeyond(start));
      return Ending::kDone;
    }
    if (current == previous && start > 0) return Ending::kNotHonoured;
    if (back == 0 && start > 0 && paging.largest_page() == 1) paging.end.gapless = false;
    const bool fresh = !known.contains(current.back());
    known.insert(current.begin(), current.end());
    const bool advanced = start + std::ssize(current) > offset;
    offset = start + std::ssize(current);
    if (offset - resumed_at > 2 * std::ssize(known) + kSeamRows) return Ending::kNotHonoured;
    // A short page that ends where the last one did may be the end: ask once more, with no seam.
    const bool at_end = !fresh && !advanced && std::ssize(current) < paging.largest_page();
    back = at_end ? 0 : std::min({kSeamRows, std::ssize(current) / 2, paging.page_rows() / 2});
    if (fresh) misses = 0;
    const Fingerprints seam(current.end() - back, current.end());
    previous = std::move(current);
    const nlohmann::json checkpoint = {{"offset", offset}, {"seam", seam}};
    SPILE_ASSIGN(const bool more, paging.Emit(reply->rows, checkpoint.dump()));
    if (!more || paging.ChasesInserts()) return Ending::kDone;
  }
  return Ending::kNotHonoured;
}

}  // namespace spile::odata
