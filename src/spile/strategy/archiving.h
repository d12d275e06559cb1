#pragma once

#include <string>

#include "spile/table/projection.h"

namespace spile {

/// What SAP shows of why rows have left a table since `since`, other than by being deleted: an
/// archiving run, or data aging. Empty if it shows nothing, or cannot be asked.
std::string WhyRowsLeft(const TableJob& job, const Projection& projection, Micros since,
                        const Context& context);

}  // namespace spile
