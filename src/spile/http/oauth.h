#pragma once

#include <mutex>
#include <string>

#include "spile/http/transport.h"

// Internal to this folder.
namespace spile::http {

/// Gets and keeps the access token of OAuth's client credentials grant. From any thread.
class OAuth {
 public:
  /// `route` leads to the `token_url` of `settings`, which must outlive this.
  OAuth(const Settings& settings, Route route);

  /// Whether there is no token, or one about to expire.
  bool NeedsToken() const;

  /// Asks for a token once, and keeps it if the exchange succeeds.
  Result<Exchange> Fetch(const Context& context);

  /// The value for an Authorization header.
  std::string Authorization() const;

  /// Drops the token in `authorization`, which the server has refused. A newer token is kept.
  void Expire(std::string_view authorization);

  /// Whether the token service's reply turns down the client's id or secret.
  static bool Rejects(const Response& response);

  /// An `Explainer` for the token service.
  static std::string Explain(const Response& response);

 private:
  Transport transport_;
  Request request_;

  mutable std::mutex mutex_;
  std::string authorization_;
  std::optional<Micros> renew_at_;  ///< In `Ticks`.
};

}  // namespace spile::http
