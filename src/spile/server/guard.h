#pragma once

#include "spile/core/secret.h"
#include "spile/server/message.h"
#include "spile/server/serve.h"

namespace spile::server {

/// Decides who is served.
class Guard {
 public:
  /// Fails with `kUsage` if the options would expose the token, or the token is weak.
  static Result<Guard> Make(const Options& options);

  const Secret& token() const { return token_; }

  /// Where the console is opened, once the server listens on `port`.
  std::string Url(int port) const;

  /// The answer to a request that is refused. Does not need its body.
  std::optional<Response> Refusal(const Request& request) const;

 private:
  bool HasToken(std::string_view authorization) const;

  std::string scheme_;  ///< Of this server's own socket, with `://`.
  std::string host_;
  std::string public_origin_;
  Secret token_;
};

/// Serves HTTP until `stop`. `ready` gets the port first. `answer` is called from many threads,
/// and only for requests that `guard` admits.
Status Listen(const Options& options, const Guard& guard,
              const std::function<Response(const Request&)>& answer,
              const std::function<void(int port)>& ready, const std::stop_token& stop);

}  // namespace spile::server
