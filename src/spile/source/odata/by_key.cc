#include <memory_resource>
#include <unordered_set>

#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "spile/source/odata/paging.h"

namespace spile::odata {
namespace {

bool Overlap(const Hashes& left, const Hashes& right) {
  std::pmr::monotonic_buffer_resource memory;
  const std::pmr::unordered_set<uint64_t> known(left.begin(), left.end(), left.size(), &memory);
  return std::ranges::any_of(right, [&](uint64_t hash) { return known.contains(hash); });
}

}  // namespace

Result<bool> Pager::ByKey(const nlohmann::json& from) {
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
    if (!options_.counted && !scan_.resource().pageable && previous.size() > 1) previous.pop_back();
    next_link = reply->next;
    range.after = KeyColumns(*rows, key).At(std::ssize(previous) - 1);
    if (!IsComparable(*range.after)) return false;
    total += std::ssize(previous);
    const nlohmann::json checkpoint = {{"after", *range.after}, {"rows", total}};
    SPILE_ASSIGN(const bool more, Emit(rows, checkpoint.dump()));
    if (!more || range.after == range.up_to || OnlyInsertsRemain()) return true;
  }
  // No key follows the last one. If the last page's link has rows all the same, keys were skipped.
  if (!next_link.empty()) {
    SPILE_ASSIGN(const Reply reply,
                 scan_.endpoint().Fetch(next_link, scan_.layout, {}, *scan_.context));
    if (reply.rows->num_rows() > 0) return false;
  }
  SPILE_TRY(CheckForMore(total));
  return true;
}

}  // namespace spile::odata
