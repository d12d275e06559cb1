#pragma once

#include <stop_token>

#include "spile/server/guard.h"

namespace spile::server {

/// Serves HTTP until `stop`. `ready` gets the port first. `answer` is called from many threads,
/// and only for requests that `guard` admits.
Status Listen(const Options& options, const Guard& guard,
              const std::function<Response(const Request&)>& answer,
              const std::function<void(int port)>& ready, const std::stop_token& stop);

}  // namespace spile::server
