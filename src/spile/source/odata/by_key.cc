#include <algorithm>
#include <memory_resource>
#include <unordered_set>

#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "spile/source/odata/paging.h"

namespace spile::odata {
namespace {

bool Overlap(const Fingerprints& left, const Fingerprints& right) {
  std::pmr::monotonic_buffer_resource memory;
  const std::pmr::unordered_set<uint64_t> known(left.begin(), left.end(), left.size(), &memory);
  return std::ranges::any_of(right, [&](uint64_t print) { return known.contains(print); });
}

/// No key follows the last one. Looks for signs that rows were passed over all the same.
Result<Ending> ConfirmEnd(Paging& paging, const std::string& promised, int64_t total) {
  const Scan& scan = paging.scan;
  if (!promised.empty()) {
    SPILE_ASSIGN(const Reply reply,
                 scan.endpoint->Fetch(promised, scan.layout, {}, paging.context));
    if (reply.rows->num_rows() > 0) return Ending::kNotHonoured;
  }
  SPILE_TRY(paging.LookBeyond(total));
  return Ending::kDone;
}

}  // namespace

Result<Ending> PageByKey(Paging& paging, const nlohmann::json& from) {
  const Scan& scan = paging.scan;
  KeyRange range = scan.range;
  if (const Names after = from.value("after", Names()); !after.empty()) {
    range.after = Key(after.begin(), after.end());
  }
  int64_t total = from.value("rows", int64_t{0});
  Fingerprints previous;
  std::string promised;
  for (int pages = 0;; ++pages) {
    const auto reply = paging.FetchPage({.filter = scan.Filter(range), .order = scan.order});
    if (!reply && paging.RulesOutWay(reply.error(), pages)) return Ending::kNotHonoured;
    if (!reply) return std::unexpected(reply.error());
    Batch rows = reply->rows;
    // Some services take `gt` for `ge`.
    if (rows->num_rows() > 0 && scan.KeyOf(rows, 0) == range.after) {
      if (rows->num_rows() == 1 && paging.largest_page() == 1) return Ending::kNotHonoured;
      rows = rows->Slice(1);
    }
    if (rows->num_rows() == 0) return ConfirmEnd(paging, promised, total);
    Fingerprints current = FingerprintsOf(*rows, scan.layout.key);
    if (Overlap(previous, current)) return Ending::kNotHonoured;
    previous = std::move(current);
    // A second row with a page's last key would be passed over. Where neither a count nor
    // `ConfirmEnd` would show that, the next page begins with that key.
    if (!paging.options.counted && !scan.resource().pageable && previous.size() > 1)
      previous.pop_back();
    promised = reply->next;
    range.after = scan.KeyOf(rows, std::ssize(previous) - 1);
    if (!IsComparable(*range.after)) return Ending::kNotHonoured;
    total += std::ssize(previous);
    const nlohmann::json checkpoint = {{"after", *range.after}, {"rows", total}};
    SPILE_ASSIGN(const bool more, paging.Emit(rows, checkpoint.dump()));
    if (!more || range.after == range.up_to || paging.ChasesInserts()) return Ending::kDone;
  }
}

}  // namespace spile::odata
