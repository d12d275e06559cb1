#include "spile/storage/bucket.h"

#include <cstdlib>

#include "spile/core/certificates.h"

namespace spile {
namespace {

std::string LogonKeys(const StoreAccess& access) {
  if (access.platform) return "the platform's identity";
  if (access.service == StoreAccess::Service::kS3) return "access_key_id and secret_access_key";
  if (!access.sas_token.empty()) return "sas_token and its expiry";
  return access.account_key.empty() ? "tenant_id and client_id" : "account and account_key";
}

std::string Permissions(const StoreAccess& access) {
  if (access.service == StoreAccess::Service::kS3) {
    return "s3:ListBucket, s3:GetObject, s3:PutObject, s3:DeleteObject and "
           "s3:AbortMultipartUpload";
  }
  if (!access.sas_token.empty()) return "a SAS that may read, create, write, delete and list";
  return "the role Storage Blob Data Contributor, or in OneLake the workspace's Contributor";
}

}  // namespace

Error ErrorFromReply(const StoreAccess& access, int status, std::string_view code,
                     std::string_view message) {
  const auto is = [&](const Names& codes) { return Contains(codes, code); };
  const std::string reply = Abbreviate(Redact(Format("HTTP {} {}", status, code)));
  const std::string said = Abbreviate(Redact(message.substr(0, message.find('\n'))), 200);
  if (is({"NoSuchBucket", "ContainerNotFound", "FilesystemNotFound", "WorkspaceNotFound"})) {
    return {ErrorKind::kStorage,
            Format("{} has no {} called {}; create it, or correct `path`", access.endpoint,
                   access.service == StoreAccess::Service::kS3 ? "bucket" : "container",
                   access.bucket)};
  }
  if (is({"CannotVerifyCopySource"}) && status < 500) {
    return {ErrorKind::kRefused,
            Format("the store cannot read the file that it is to copy ({}: {}); check that its "
                   "firewall admits the storage service itself, and {}",
                   reply, said, LogonKeys(access))};
  }
  if (status == 404 && code.empty()) return NotAStore(access);
  // Any other 404 is about something else than the file.
  if (status == 404 && is({"NoSuchKey", "BlobNotFound", "PathNotFound"})) {
    return {ErrorKind::kNotFound, "there is no such file"};
  }
  if (status == 412 || is({"BlobAlreadyExists", "PathAlreadyExists"})) {
    return {ErrorKind::kConflict, "another writer came first"};
  }
  if (is({"RequestTimeTooSkewed"})) {
    return {ErrorKind::kRefused, "this machine's clock is too far from the store's; correct it"};
  }
  if (status == 401 || is({"InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken",
                           "InvalidToken", "InvalidTokenId", "AuthenticationFailed"})) {
    return {ErrorKind::kRefused,
            Format("the store rejects the logon ({}); check {}", reply, LogonKeys(access))};
  }
  if (status == 403) {
    return {ErrorKind::kRefused,
            Format("permission denied ({}); check {}, and that the store's firewall admits this "
                   "machine. spile needs {}",
                   reply, LogonKeys(access), Permissions(access))};
  }
  // After an unexpected status of success, the outcome is unknown.
  const bool transient = status < 300 || status == 408 || status == 429 ||
                         (status >= 500 && status != 501) ||
                         is({"RequestTimeout", "ConditionalRequestConflict", "InternalError",
                             "SlowDown", "IncompleteBody"});
  return {transient ? ErrorKind::kUnavailable : ErrorKind::kStorage,
          Format("{} answered {}: {}", access.endpoint, Trim(reply), said)};
}

Error NotAStore(const StoreAccess& access) {
  return {ErrorKind::kStorage,
          Format("{} does not answer as {} does; check `endpoint`", access.endpoint,
                 access.service == StoreAccess::Service::kS3 ? "S3" : "Azure Storage")};
}

Result<std::string> Confirmed(const StoreAccess& access, std::string etag) {
  if (!etag.empty()) return etag;
  return Fail(ErrorKind::kUnavailable, "{} (its reply confirms nothing)",
              NotAStore(access).message);
}

Error NoReplyFrom(std::string_view endpoint, std::string_view reason) {
  const std::string said = Abbreviate(Redact(reason), 240);
  if (Lower(reason).contains("certificate") || reason.contains("CA cert")) {
    return {ErrorKind::kRefused,
            Format("the certificate of {} is not trusted ({}); name its authority's certificate in "
                   "`ca_file`",
                   endpoint, said)};
  }
  return {ErrorKind::kUnavailable,
          Format("cannot reach {} ({}); check the address and the network", endpoint, said)};
}

Trust TrustOf(const std::string& bundle) {
  const char* folder = std::getenv("SSL_CERT_DIR");
  return {bundle.empty() ? SystemCertificatesFile() : bundle,
          folder != nullptr ? folder : "/etc/ssl/certs"};
}

}  // namespace spile
