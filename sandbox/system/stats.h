#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>

#include "sandbox/base/usage.h"

namespace sandbox {

/// What clients have asked of the system. Requests to the control API are not counted.
struct Stats {
  static constexpr size_t kRecentLines = 2000;

  int64_t requests = 0;
  int64_t rows = 0;
  int64_t logons = 0;
  int64_t failed_logons = 0;
  int64_t faults = 0;  ///< Requests that an injected failure spoiled.
  int peak_concurrent = 0;
  std::deque<std::string> recent;
  std::map<std::string, Usage> tables;

  /// Calls that Ariba's limits admitted, by kind, and those that they refused.
  struct Ariba {
    int64_t submissions = 0, polls = 0, downloads = 0, metadata = 0, pages = 0, counts = 0;
    int64_t refusals = 0;
  } ariba;
};

}  // namespace sandbox
