#pragma once

#include <expected>
#include <map>
#include <string>

#include "sandbox/base/random.h"
#include "sandbox/base/time.h"
#include "sandbox/http/message.h"
#include "sandbox/system/stats.h"

namespace sandbox {

struct Identity {
  std::string user;
  std::string new_session;  ///< Its cookie, if this request opened one.

  void SetCookies(Response& response) const;
};

/// The system's one dialog user, its one OAuth client, and their sessions. Not thread-safe.
class Logon {
 public:
  explicit Logon(Stats& stats) : stats_(stats) {}

  /// Accepts a session cookie, a bearer token or a password, or gives the reply that refuses.
  std::expected<Identity, Response> Authenticate(const Request& request,
                                                 const std::string& system_id, Ticks now);
  /// Answers an OAuth client credentials request.
  Response IssueToken(const Request& request, Ticks now, int seconds);

  bool IsLocked() const;
  /// Also unlocks the user, and ends all sessions and tokens.
  void SetPassword(std::string password);

 private:
  bool ContinuesSession(const Request& request, std::string_view cookie_start, Ticks now);
  std::string NewSecret();

  Stats& stats_;
  Random random_{static_cast<uint64_t>(Clock().Now())};
  std::string password_ = "sandbox";
  int wrong_passwords_ = 0;
  std::map<std::string, Ticks> sessions_, tokens_;  // With the moment at which each ends.
};

/// The HTML form that SAP shows instead of data.
Response LogonPage(int status, std::string_view message);

}  // namespace sandbox
