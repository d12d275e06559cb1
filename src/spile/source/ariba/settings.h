#pragma once

#include <string>

#include "spile/http/settings.h"

namespace spile::ariba {

/// Analytical Reporting, or Operational Reporting for procurement or for sourcing.
enum class Reporting { kAnalytics, kProcurement, kSourcing };

inline constexpr Micros kMaxWindow = 365 * kDay;

struct Settings {
  http::Settings http;  ///< With OAuth. A `token_url` that is only a host gets Ariba's path.
  std::string realm;
  Secret api_key;
  bool sandbox = false;
  Reporting reporting = Reporting::kAnalytics;
  Micros window = kMaxWindow;  ///< The longest span of time that one job may ask for.
};

}  // namespace spile::ariba
