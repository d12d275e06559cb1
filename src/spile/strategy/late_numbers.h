#pragma once

#include "spile/strategy/watermarks.h"

namespace spile {

/// The `bookmarks` from which an incremental run should read.
///
/// A number may be drawn before a counter's first bookmark, and committed after the read. There is
/// no earlier bookmark to go back to for it. So once the overlap has passed, the source's keys and
/// numbers are compared with the table's, and the bookmark goes back to the least that it lacks.
Result<Bookmarks> RewindToLateNumbers(const TableJob& job, const Projection& projection,
                                      const Table& table, const Watermarks& watermarks,
                                      Bookmarks bookmarks, const Context& context);

}  // namespace spile
