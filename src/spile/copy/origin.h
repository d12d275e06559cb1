#pragma once

#include "spile/copy/position.h"
#include "spile/copy/projection.h"

namespace spile {

/// Without credentials, which may be rotated.
Origin OriginOf(const TableJob& job, const Projection& projection);

/// "its WHAT changed from FROM to TO", or nothing if it has not. `from` may be concealed.
std::string DescribeChange(std::string_view what, std::string_view from, std::string_view to);

/// Why marks that were taken at `old` do not hold at `now`; empty if they do.
std::string WhyElsewhere(const Origin& old, const Origin& now);

}  // namespace spile
