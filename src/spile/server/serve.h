#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "spile/core/error.h"

namespace spile::server {

struct Options {
  std::string folder;
  std::string profile;
  std::string version;  ///< Of the program.

  std::string host = "127.0.0.1";
  int port = 7745;  ///< Zero for any that is free.
  std::string url;  ///< At which others reach it, if not only this machine does.
  std::string tls_cert;
  std::string tls_key;
  bool behind_tls_proxy = false;
  std::optional<std::string> token;  ///< Made up if there is none.
};

/// Runs the scheduler and the console until `stop`. `ready` gets the console's URL, which holds
/// the token if that was made up. `log` is called from any thread.
Status Serve(const Options& options, const std::function<void(const std::string& url)>& ready,
             const std::function<void(std::string_view)>& log, const std::stop_token& stop);

}  // namespace spile::server
