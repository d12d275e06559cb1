#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "spile/http/connection.h"

// Internal to this folder.
namespace spile::http {

/// Carries single exchanges to one origin from any thread, over a pool of connections that share
/// cookies and memory.
class Transport {
 public:
  /// `settings` must outlive it.
  Transport(const Settings& settings, Route route)
      : settings_(settings), route_(std::move(route)) {}

  Result<Exchange> Perform(const Request& request, const Context& context);

  /// See `Client::CheckRoute`.
  Status CheckRoute(const std::function<void(std::string_view, std::string_view)>& passed,
                    const Context& context);

  /// Whether SAP has set the cookie of a security session.
  bool HasSession() { return !SessionName().empty(); }

  /// What follows `SAP_SESSIONID_` in that cookie's name: `SID_CLIENT`.
  std::string SessionName();

  void ForgetCookies();
  void Recycle(std::string body);

  const Url& url() const { return route_.url; }

 private:
  std::string TakeBuffer();

  const Settings& settings_;
  const Route route_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
  Names cookies_;  ///< Kept here, since libcurl cannot share its own among threads.
  std::vector<std::string> buffers_;
};

}  // namespace spile::http
