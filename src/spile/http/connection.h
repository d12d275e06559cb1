#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>

#include <curl/curl.h>

#include "spile/http/exchange.h"
#include "spile/http/settings.h"
#include "spile/http/url.h"

// Internal to this folder.
namespace spile::http {

/// How to reach one origin.
struct Route {
  Url url;
  Secret proxy;         ///< Empty for none.
  std::string trusted;  ///< The certificates of the system and of `ca_file`, as PEM.
};

/// Finds the proxy and the trusted certificates, from the settings, the environment and the system.
Result<Route> FindRoute(const Settings& settings, Url url);

/// `Basic ...` for an Authorization header. `Redact` hides it from then on.
Secret BasicAuthorization(const std::string& user, const Secret& password);

/// Up to this size, a body is not worth recycled memory.
inline constexpr int64_t kSmallBodyBytes = 64 << 10;

/// One libcurl handle, and the connection that it keeps alive. One thread at a time.
class Connection {
 public:
  /// Supplies memory for a large body.
  using BufferSource = std::function<std::string()>;

  /// `settings` and `route` must outlive it.
  Connection(const Settings& settings, const Route& route, BufferSource buffers);

  /// Sends a request once, following no redirect. `cookies`, in libcurl's form, go with it and take
  /// in the reply's. Fails only if the request is unfit to send, or on a stop.
  Result<Exchange> Perform(const Request& request, Names& cookies, const Context& context);

  /// Connects and shakes hands, but sends nothing. The connection serves nothing else afterwards.
  Result<Exchange> Probe(const Context& context);

  /// Where the last transfer connected to, in words.
  std::string Describe() const;

 private:
  template <typename T>
  void Set(CURLoption option, T value);
  void ConfigureTls();
  Result<Exchange> Transfer(const std::string& target, const Context& context);
  void Diagnose(CURLcode code);
  Names Cookies() const;
  bool OnHeader(std::string_view line);
  bool OnBody(std::string_view bytes);
  bool Admit(int64_t size);
  void RefuseAsTooLarge();
  void Unpack();

  const Settings& settings_;
  const Route& route_;
  BufferSource buffers_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_;
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_;

  // Of the transfer under way.
  Exchange exchange_;
  int64_t max_bytes_ = 0;
  std::optional<Micros> deadline_;  ///< For the next byte; libcurl times the connecting before it.
};

}  // namespace spile::http
