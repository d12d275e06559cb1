#pragma once

#include "spile/copy/intent.h"

namespace spile {

/// The stored marks of an incremental run, from which to read.
///
/// A counter's first mark has no earlier one to go back to for the numbers that were drawn before
/// it, but committed after the read. So once the overlap has passed, the source's keys and numbers
/// are compared with the table's, and the mark goes back to the least number that the table lacks.
Result<Marks> RewindToLateNumbers(const TableJob& job, const Intent& intent,
                                  const Context& context);

}  // namespace spile
