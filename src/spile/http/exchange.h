#pragma once

#include <optional>
#include <string>

#include "spile/core/text.h"
#include "spile/http/client.h"
#include "spile/http/url.h"

// Internal to this folder.
namespace spile::http {

/// The spare capacity that `Response::body` promises.
inline constexpr size_t kBodyPadding = 64;

/// Why no whole reply came.
enum class Fault {
  kNone,
  kUnknownHost,
  kNoConnection,
  kProxy,
  kHandshake,
  kCertificate,  ///< Either side's; trying again cannot help.
  kTimeout,
  kDropped,
  kTooLarge,
};

/// The outcome of sending a request once.
struct Exchange {
  Response response;  ///< Its status is zero if no reply began.
  Fault fault = Fault::kNone;
  std::string detail;    ///< The fault in words, with its fix.
  std::string redirect;  ///< The whole URL that a 3xx points to.
  Micros began = 0;      ///< `Ticks` when the reply's headers were in.
  bool sent_cookies = false;
  Names cookie_values;  ///< Sent or received.

  bool Succeeded() const { return fault == Fault::kNone && response.status / 100 == 2; }
};

/// The title of a reply that is a web page, which may be empty; nothing for any other reply.
std::optional<std::string> PageTitle(const Response& response);

/// Whether the reply asks for a logon, by its status or as a form.
bool DemandsLogon(const Response& response);

/// Whether a redirect from the path-and-query `from` leads to single sign-on or a logon form.
bool LeadsToSignOn(std::string_view from, const Url& to);

/// The instant in the reply's `Date`.
std::optional<Micros> DateOf(const Response& response);

/// How long the reply's `Retry-After` asks to wait.
std::optional<Micros> RetryAfter(const Response& response);

/// The server's error message, on one short line without secrets; may be empty.
std::string ServerMessage(const Exchange& exchange, const Explainer& explain);

/// A longer `Retry-After` is not waited out.
inline constexpr Micros kMaxPause = 15 * kMinute;

std::unexpected<Error> TryAgainIn(Micros wait, std::string_view cause);

/// Decides, failure by failure, whether one request is sent again.
class Retries {
 public:
  explicit Retries(int allowed) : allowed_(allowed) {}

  struct Failure {
    const Exchange& exchange;
    std::string message;
    bool shrinkable = false;
    bool once = false;
    bool reached_before = false;  ///< The server has replied to some earlier request.
  };

  /// How long to back off before the next try, or the error that ends the request.
  Result<Micros> After(const Failure& failure);

 private:
  int allowed_;
  int failures_ = 0;
  int costly_failures_ = 0;
};

}  // namespace spile::http
