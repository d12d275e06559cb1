#include "spile/destination/postgres/conninfo.h"

#include <map>
#include <memory>

#include <arpa/inet.h>
#include <libpq-fe.h>

#include "spile/core/certificates.h"
#include "spile/core/error.h"

namespace spile::postgres {
namespace {

/// No file can have this path.
constexpr char kNoFile[] = "/dev/null/none";

bool IsThisMachine(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == 127;
  return host.starts_with('/') || host == "::1" || EqualsIgnoringCase(host, "localhost");
}

}  // namespace

std::string ConnectionString(const Settings& settings) {
  std::string sslmode = settings.sslmode;
  if (sslmode.empty()) {
    sslmode = IsThisMachine(settings.host) && settings.ca_file.empty() ? "prefer" : "verify-full";
  }
  std::string certificates = settings.ca_file;
  if (certificates.empty() && sslmode.starts_with("verify"))
    certificates = SystemCertificatesFile();
  if (certificates.empty()) certificates = kNoFile;
  // Kerberos and OAuth would use credentials and hosts that the project does not name. A server
  // that ignores a password admits the machine's identity, which the console must not borrow.
  const std::string methods =
      Format("{}password,md5,scram-sha-256", settings.password.empty() ? "none," : "");
  std::map<std::string, std::string> options = {{"host", settings.host},
                                                {"port", std::to_string(settings.port)},
                                                {"dbname", settings.database},
                                                {"user", settings.user},
                                                {"password", settings.password.Reveal()},
                                                {"passfile", kNoFile},
                                                {"sslmode", sslmode},
                                                {"sslrootcert", certificates},
                                                {"sslcert", kNoFile},
                                                {"sslcrl", kNoFile},
                                                {"sslcertmode", "disable"},
                                                {"gssencmode", "disable"},
                                                {"require_auth", methods},
                                                {"min_protocol_version", "3.0"},
                                                {"max_protocol_version", "3.0"},
                                                {"client_encoding", "UTF8"},
                                                {"application_name", "spile"},
                                                {"keepalives_idle", "60"},
                                                {"keepalives_interval", "10"},
                                                {"keepalives_count", "6"}};
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> known(
      PQconninfoParse("", nullptr), PQconninfoFree);
  for (const auto* option = known.get(); option != nullptr && option->keyword != nullptr;
       ++option) {
    // libpq would look for a service with the empty name. A named one has nothing left to set.
    if (option->envvar == nullptr || option->keyword == std::string_view("service")) continue;
    options.emplace(option->keyword, option->compiled != nullptr ? option->compiled : "");
  }
  std::string text;
  for (const auto& [name, value] : options) {
    text += Format("{}='{}' ", name, ReplaceAll(ReplaceAll(value, "\\", "\\\\"), "'", "\\'"));
  }
  return text;
}

}  // namespace spile::postgres
