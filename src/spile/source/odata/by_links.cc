#include <arrow/record_batch.h>

#include "spile/source/odata/link_audit.h"
#include "spile/source/odata/paging.h"
#include "spile/source/odata/stored_link.h"

namespace spile::odata {
namespace {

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

}  // namespace

Status Pager::ByLinks(const nlohmann::json& from, std::optional<int64_t> top) {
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
    // The engine keeps the rows of every pass if they have a key, so a second pass needs no audit.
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

}  // namespace spile::odata
