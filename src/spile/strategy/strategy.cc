#include "spile/strategy/strategy.h"

#include <algorithm>

#include "spile/core/credentials.h"
#include "spile/core/remedy.h"
#include "spile/table/source_identity.h"

namespace spile {
namespace {

/// Describes the change, unless every name in `now` was stored, plainly or concealed.
std::string WhyOther(std::string_view what, const Names& stored, const Names& now,
                     std::string_view separator) {
  const bool known = std::ranges::all_of(now, [&](const std::string& name) {
    return Contains(stored, name) || Contains(stored, Digest(name));
  });
  return known ? "" : DescribeChange(what, Join(stored, separator), Join(now, separator));
}

}  // namespace

Result<Extent> SyncStrategy::Choose(const Table& table, const Position& position,
                                    const RunOptions& options) const {
  if (options.full) return Extent{.why = "--full"};
  if (!table.position() && table.rows() > job_.settings.large_rows) {
    return Fail(ErrorKind::kData, Remedy::kReload,
                "the table has {} rows from another program, and no position; adopt it with `spile "
                "position set`, or reload it",
                FormatCount(table.rows()));
  }
  if (position.bookmarks.empty()) {
    return Extent{.why = table.version() ? "it has no position" : "first load"};
  }
  Names stored;
  for (const auto& [name, bookmark] : position.bookmarks) stored.push_back(name);
  for (const std::string& reason :
       Names{WhySourceChanged(position.source, IdentityOf(job_, projection_)),
             WhyOther("watermark", stored, NeededBookmarks(), ", "),
             position.settings ? WhyOther("parent", position.settings->joins, Joins(), "; ") : "",
             table.overwritten() ? "another program has overwritten it" : ""}) {
    if (!reason.empty()) return PositionIsStale(reason);
  }
  return Extent{.whole = false};
}

std::unexpected<Error> SyncStrategy::PositionIsStale(std::string_view reason) const {
  return Fail(ErrorKind::kData, Remedy::kReload, "{}, so its position no longer holds; reload it",
              reason);
}

}  // namespace spile
