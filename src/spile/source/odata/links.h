#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "spile/source/odata/metadata.h"
#include "spile/source/odata/scan.h"

namespace spile::odata {

// A server's link repeats the request that began the read, `first`, which may hold secrets and
// what references gave. Both are a path and query.

/// `link` without those parts, fit for a checkpoint or a position.
std::string StoredLink(std::string_view link, std::string_view first);

/// The link again, with today's credentials.
Result<std::string> RestoredLink(std::string_view stored, std::string_view first);

/// How far a chain of next links has been followed, and which rows came before its last page.
struct LinkProgress {
  std::string link;  ///< To the next page; empty at the start and at the end.
  int64_t rows = 0;
  uint64_t digest = 0;  ///< Of those rows' keys in order, or of whole rows where there is no key.

  /// The start, unless `checkpoint` has a link.
  static LinkProgress From(const nlohmann::json& checkpoint);

  /// Empty at the end. It holds the `StoredLink` of a read that began with `first`.
  std::string Checkpoint(std::string_view first) const;

  void Advance(const Reply& page, const Layout& layout);
};

/// Answers whether a chain of links that began with `asked` skipped no row. Call it before passing
/// on the last page, so that a read that is interrupted here can resume.
///
/// Links may be mere offsets. Deleting a row that was read then moves an unread one behind the
/// reader, and an insert hides that from the count. So the keys alone are read again. If they are
/// all still in their places, none was deleted.
///
/// Unless the rows are `counted`, it also fails if a key that comes twice belongs to two rows.
Result<bool> AuditLinks(const Scan& scan, const Options& asked, const LinkProgress& progress,
                        bool counted);

/// A resource's delta feed: ODP over OData, or the delta links of any other service.
struct Feed {
  const Scan& scan;  ///< Holds the ODP columns, if the resource has them.
  const Metadata& metadata;

  /// Reads the rows that have these keys now, in the scan's layout.
  std::function<Status(const std::vector<Key>&, const PageSink&)> read_keys;

  /// Holds, in quotes, each constant that the feed's filter may have had. Stored links hide them.
  std::string conditions;
};

/// Follows a feed to its next delta link, which is the position. Unless a log is asked for, pages
/// gain `kDeleteColumn`. Before images are always left out.
Result<ReadEnd> ReadChanges(const Feed& feed, const Changes& changes, const ReadOptions& options,
                            const PageSink& sink);

/// Ends an ODP subscription. Does nothing for a service that keeps none.
Status TerminateDeltas(const Endpoint& endpoint, const Resource& resource, const Metadata& metadata,
                       const Context& context);

}  // namespace spile::odata
