#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "spile/source/odata/link_audit.h"
#include "spile/source/odata/link_chain.h"
#include "spile/source/odata/paging.h"
#include "spile/source/odata/stored_link.h"

namespace spile::odata {
namespace {

constexpr int64_t kEveryRow = 2'000'000'000;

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

Status FollowLinks(Paging& paging, LinkTrail trail, std::optional<int64_t> top) {
  const Scan& scan = paging.scan;
  const Resource& resource = scan.resource();
  const Options asked{.filter = scan.Filter(scan.range),
                      .order = paging.order(),
                      .top = resource.topable ? top : std::nullopt,
                      .skip = scan.skip};
  const std::string start = scan.endpoint->Target(resource, scan.selected, asked);
  if (!trail.link.empty()) {
    SPILE_ASSIGN(trail.link, RestoredLink(trail.link, start));
  }
  LinkChain chain;
  while (true) {
    const bool first = trail.link.empty();
    auto fetched = scan.endpoint->Fetch(first ? start : trail.link, scan.layout,
                                        {.like = chain.previous(), .prefer = scan.PagePreference()},
                                        paging.context);
    if (!fetched && !first && !chain.previous()) return Forgotten(fetched.error());
    SPILE_ASSIGN(Reply reply, std::move(fetched));
    SPILE_TRY(chain.Advance(reply));
    SPILE_TRY(DropTombstones(reply));
    if (const int64_t rows = reply.rows->num_rows(); first && reply.next.empty()) {
      // A page with `$top` held far more, so the service has a default for it.
      const bool capped = rows * 10 < paging.largest_page() * 9;
      if (capped && !top) return FollowLinks(paging, {}, kEveryRow);
      if (capped || top == kEveryRow || !paging.options.counted) {
        SPILE_TRY(CheckNotCapped(scan, rows, capped));
      }
    }
    trail.Pass(reply, scan.layout);
    // Passes over rows with a key are joined, so that a second makes good the first.
    const bool joined = paging.options.shortfalls > 0 && !scan.layout.key.empty();
    paging.end.gapless = first;
    if (trail.link.empty() && !first && !joined) {
      SPILE_ASSIGN(paging.end.gapless,
                   AuditLinks(scan, asked, trail, paging.options.counted, paging.context));
    }
    SPILE_ASSIGN(const bool more, paging.Emit(reply.rows, trail.Checkpoint(start)));
    if (!more || trail.link.empty()) return {};
  }
}

}  // namespace

Status PageByLinks(Paging& paging, const nlohmann::json& from) {
  return FollowLinks(paging, LinkTrail::From(from), paging.scan.top);
}

}  // namespace spile::odata
