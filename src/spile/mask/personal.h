#pragma once

#include "spile/core/column.h"

namespace spile {

/// Whether a column's name or label suggests that it tells who a person is, or how to reach or pay
/// one. It is a hint: only the user knows.
bool LooksPersonal(const Column& column);

}  // namespace spile
