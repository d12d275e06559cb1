#include "sandbox/system/logon.h"

#include <openssl/evp.h>

#include "sandbox/base/text.h"
#include "sandbox/http/server.h"

namespace sandbox {
namespace {

constexpr int kFailsToLock = 5;
constexpr Ticks kSessionIdle = 30 * kMinute;
constexpr const char* kUser = "EXTRACT";
constexpr const char* kOauthClient = "spile";
constexpr const char* kOauthSecret = "sandbox";

struct Credentials {
  std::string user, password;
};

std::optional<Credentials> BasicCredentials(const Request& request) {
  const std::string header = request.Header("authorization");
  if (!header.starts_with("Basic ")) return {};
  const std::string encoded = header.substr(6);
  std::string buffer(encoded.size(), '\0');
  EVP_DecodeBlock(reinterpret_cast<unsigned char*>(buffer.data()),
                  reinterpret_cast<const unsigned char*>(encoded.data()),
                  static_cast<int>(encoded.size()));
  const std::string pair = buffer.substr(0, buffer.find('\0'));
  const size_t colon = pair.find(':');
  if (colon == std::string::npos) return {};
  return Credentials{pair.substr(0, colon), pair.substr(colon + 1)};
}

Response OauthError(int status, std::string_view error) {
  return {.status = status, .body = Format(R"({{"error":"{}"}})", error)};
}

}  // namespace

void Identity::SetCookies(Response& response) const {
  if (new_session.empty()) return;
  response.headers.emplace_back("Set-Cookie", "sap-usercontext=sap-client=100; path=/");
  response.headers.emplace_back("Set-Cookie", Format("{}; path=/; HttpOnly", new_session));
}

std::expected<Identity, Response> Logon::Authenticate(const Request& request,
                                                      const std::string& system_id, Ticks now) {
  if (const std::string header = request.Header("authorization"); header.starts_with("Bearer ")) {
    const auto token = tokens_.find(header.substr(7));
    if (token != tokens_.end() && now < token->second) return Identity{kOauthClient};
    Response refusal = OauthError(401, "invalid_token");
    refusal.headers.emplace_back("WWW-Authenticate", R"(Bearer error="invalid_token")");
    return std::unexpected(refusal);
  }
  const std::string cookie_start = Format("SAP_SESSIONID_{}_100=", system_id);
  if (ContinuesSession(request, cookie_start, now)) return Identity{kUser};

  const auto credentials = BasicCredentials(request);
  if (!credentials) return std::unexpected(LogonPage(401, "Logon required"));
  const bool known = Lower(credentials->user) == Lower(kUser);
  if (!known || IsLocked() || credentials->password != password_) {
    ++stats_.failed_logons;
    const bool was_locked = known && IsLocked();
    if (known) ++wrong_passwords_;
    return std::unexpected(
        LogonPage(401, was_locked ? "Password logon no longer possible - too many failed attempts"
                                  : "Name or password is incorrect (repeat logon)"));
  }
  ++stats_.logons;
  wrong_passwords_ = 0;
  const std::string session = NewSecret();
  sessions_[session] = now + kSessionIdle;
  return Identity{kUser, cookie_start + session};
}

Response Logon::IssueToken(const Request& request, Ticks now, int seconds) {
  if (request.method != "POST") return OauthError(405, "invalid_request");
  const Request form{.query = ParseParameters(request.body)};
  if (form.Option("grant_type") != "client_credentials") {
    return OauthError(400, "unsupported_grant_type");
  }
  const Credentials client = BasicCredentials(request).value_or(Credentials{
      form.Option("client_id").value_or(""), form.Option("client_secret").value_or("")});
  if (client.user != kOauthClient || client.password != kOauthSecret) {
    ++stats_.failed_logons;
    return OauthError(401, "invalid_client");
  }
  ++stats_.logons;
  const std::string token = NewSecret();
  tokens_[token] = now + seconds * kSecond;
  return {.body = Format(R"({{"access_token":"{}","token_type":"Bearer","expires_in":{}}})", token,
                         seconds)};
}

bool Logon::IsLocked() const { return wrong_passwords_ >= kFailsToLock; }

void Logon::SetPassword(std::string password) {
  password_ = std::move(password);
  wrong_passwords_ = 0;
  sessions_.clear();
  tokens_.clear();
}

bool Logon::ContinuesSession(const Request& request, std::string_view cookie_start, Ticks now) {
  for (const std::string& piece : Split(request.Header("cookie"), ';')) {
    const std::string_view cookie = Trim(piece);
    if (!cookie.starts_with(cookie_start)) continue;
    const auto session = sessions_.find(std::string(cookie.substr(cookie_start.size())));
    if (session == sessions_.end() || now >= session->second) continue;
    session->second = now + kSessionIdle;
    return true;
  }
  return false;
}

std::string Logon::NewSecret() {
  return Format("sbx{:016x}{:016x}", random_.Next(), random_.Next());
}

Response LogonPage(int status, std::string_view message) {
  Response page{
      .status = status,
      .content_type = "text/html; charset=utf-8",
      .body = Format(R"(<!DOCTYPE html><html><head><title>Logon</title></head><body><h1>{}</h1>)"
                     R"(<form name="loginForm" method="post"><input name="sap-user">)"
                     R"(<input name="sap-password" type="password"></form></body></html>)",
                     message)};
  if (status == 401) {
    page.headers.emplace_back("WWW-Authenticate",
                              R"(Basic realm="SAP NetWeaver Application Server [SBX/100]")");
  } else {
    page.headers.emplace_back("sap-err-id", "ICFLOGONREQUIRED");
  }
  return page;
}

}  // namespace sandbox
