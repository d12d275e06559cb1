#pragma once

#include <memory>
#include <string>

#include "spile/core/secret.h"
#include "spile/destination/destination.h"
#include "spile/limits/logon_guard.h"

namespace spile::app {

struct DestinationLogon {
  std::string name;  ///< What the project calls the destination.
  std::string user;
  Secret password;
  Retest retest;
};

/// `destination` under a `LogonGuard`: after one rejected logon it fails without connecting, until
/// a retest passes.
std::shared_ptr<Destination> GuardLogon(std::shared_ptr<Destination> destination,
                                        const DestinationLogon& logon,
                                        const std::string& state_folder);

}  // namespace spile::app
