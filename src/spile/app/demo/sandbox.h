#pragma once

#include "spile/app/process.h"
#include "spile/core/context.h"

namespace spile::app {

/// A running `spile-sandbox`, which ends with this object or this process.
struct Sandbox {
  /// Starts the program that lies beside this one, and waits until it is ready.
  static Result<Sandbox> Start();

  /// Posts `body` to `/sandbox/ACTION` of its control API. Leases go into `state_folder`.
  Status Control(std::string_view action, std::string body, const std::string& state_folder,
                 const Context& context) const;

  std::string program;
  std::string url;
  std::unique_ptr<Process> process;
};

}  // namespace spile::app
