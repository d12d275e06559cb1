#pragma once

#include "spile/table/position.h"
#include "spile/table/projection.h"

namespace spile {

/// Without credentials, which may be rotated.
SourceIdentity IdentityOf(const TableJob& job, const Projection& projection);

/// "its WHAT changed from FROM to TO", or nothing if it has not. `from` may be concealed.
std::string DescribeChange(std::string_view what, std::string_view from, std::string_view to);

/// `DescribeChange` of the system. One that gives its name may change its address.
std::string WhyOtherSystem(const SourceIdentity& old, const SourceIdentity& now);

/// Why bookmarks that were taken at `old` do not hold at `now`; empty if they do.
std::string WhySourceChanged(const SourceIdentity& old, const SourceIdentity& now);

}  // namespace spile
