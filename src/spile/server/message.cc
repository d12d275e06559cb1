#include "spile/server/message.h"

#include "spile/core/secret.h"

namespace spile::server {

Response Failure(int status, const std::string& kind, const std::string& message, Remedy remedy) {
  const Json error = {{"kind", kind}, {"message", Redact(message)}, {"remedy", remedy}};
  return {.status = status, .body = app::Dump({{"error", error}})};
}

Response Failure(const Error& error) {
  using enum ErrorKind;
  const std::map<ErrorKind, std::pair<int, std::string>> known = {
      {kUsage, {400, "usage"}},
      {kRefused, {403, "refused"}},
      {kNotFound, {404, "not_found"}},
      {kConflict, {409, "conflict"}},
      {kTooLarge, {413, "too_large"}},
      {kTryLater, {429, "try_later"}},
      {kLogonRejected, {502, "logon_rejected"}},
      {kUnavailable, {502, "unavailable"}}};
  if (!known.contains(error.kind)) return Failure(502, "failed", error.message, error.remedy);
  const auto& [status, kind] = known.at(error.kind);
  return Failure(status, kind, error.message, error.remedy);
}

}  // namespace spile::server
