#pragma once

#include "spile/worker/child.h"

// The child's half of a run. Each frame that it tells names a table second:
//   begin; expect ROWS; advance ROWS; step TEXT; note TEXT; finish STATUS; outcome JSON STATUS
namespace spile::app {

enum class Trigger { kConsole, kSchedule, kRetry, kQuota };

/// A copy, a build or a comparison, of one job or model.
struct RunRequest {
  std::string job;
  Names tables;  ///< Empty for all.
  Trigger trigger = Trigger::kConsole;
  bool full = false;
  bool allow_mass_delete = false;

  bool verify = false;
  bool rows = false;
  bool repair = false;
  Names sum;
  Names by;
};

inline constexpr char kRunOrder[] = "run";

Frame OrderOf(const RunRequest& request);

Status DoRun(Workspace& workspace, const Frame& order, Parent& parent, const std::stop_token& stop);

}  // namespace spile::app
