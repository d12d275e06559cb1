#pragma once

#include <functional>

#include "spile/source/odata/metadata.h"
#include "spile/source/odata/scan.h"

namespace spile::odata {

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
