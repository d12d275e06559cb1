#pragma once

#include <cstddef>

namespace sandbox {

/// What reading a table has cost.
struct Usage {
  size_t requests = 0;
  size_t scanned = 0;  ///< Rows that the database fetched, because their key did not rule them out.
  size_t matched = 0;  ///< Those of them that met the whole condition.
  size_t rows = 0, cells = 0, bytes = 0;  ///< In replies.
};

}  // namespace sandbox
