#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "spile/core/clock.h"
#include "spile/core/secret.h"
#include "spile/limits/retest.h"

namespace spile::http {

/// Names and values as plain text, not yet encoded.
using Fields = std::vector<std::pair<std::string, std::string>>;

enum class Auth { kBasic, kOAuth, kCertificate };

/// How to reach one system and log on to it. Paths are absolute.
struct Settings {
  std::string name;  ///< The source's name in the project, for messages.
  std::string url;
  Fields parameters;  ///< Sent with every request that lacks them, such as `sap-client`.

  Auth auth = Auth::kBasic;
  std::string user;  ///< With basic logon and no user, requests are anonymous.
  Secret password;
  std::string token_url;
  std::string client_id;
  Secret client_secret;
  std::string scope;
  std::string cert_file;
  std::string key_file;
  Secret key_password;

  std::string ca_file;
  Secret proxy;  ///< A URL, which may hold a password.
  bool insecure_http = false;
  Micros timeout = 30 * kMinute;  ///< To the first byte of a reply.
  Micros silence = 5 * kMinute;   ///< Within a reply; after that, the connection counts as dropped.
  int retries = 6;

  int connections = 4;       ///< To this host and port, across the project's processes.
  std::string state_folder;  ///< Holds the leases and the lockouts.

  /// If set, how many of the `connections` may be used at an instant.
  std::function<int(Micros)> connections_at;

  Retest retest_logon = Retest::kNever;
};

}  // namespace spile::http
