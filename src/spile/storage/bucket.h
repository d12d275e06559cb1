#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "spile/core/text.h"
#include "spile/storage/remote_storage.h"
#include "spile/storage/store_access.h"

// Internal to this folder.
namespace spile {

inline constexpr Micros kStoreConnectTimeout = 10 * kSecond;
inline constexpr Micros kStoreSilence = kMinute;

/// One version of an object.
struct Object {
  std::string key;
  int64_t bytes = 0;
  Micros modified = 0;
  std::string etag;
  std::string claim;  ///< A unique id of the put or upload that made the object.
};

struct ListingPage {
  std::vector<Object> objects;
  Names folders;     ///< Whole prefixes, with their last slash.
  std::string next;  ///< Empty on the last page.
};

/// A multipart upload. The object is visible only once the upload is complete.
struct Upload {
  std::string key;
  std::string claim;  ///< Unique, and stored with the object.
  std::string id;
  Names parts;
};

/// The requests that S3 and Azure have in common. Thread-safe. Nothing is retried here.
/// A transient failure is `kUnavailable`; the request may or may not have taken effect.
class Bucket {
 public:
  virtual ~Bucket() = default;

  virtual Result<Object> Head(const std::string& key) = 0;
  virtual Result<std::string> Get(const std::string& key) = 0;

  /// Fails with `kConflict` if `object` has been replaced.
  virtual Result<std::string> GetRange(const Object& object, ByteRange range) = 0;

  /// Lists the keys that begin with `prefix`. Unless `deep`, a folder is listed without its keys.
  virtual Result<ListingPage> List(const std::string& prefix, bool deep,
                                   const std::string& next) = 0;

  /// Returns the ETag. With a `claim`, stores that too, and fails with `kConflict` if `key` exists.
  virtual Result<std::string> Put(const std::string& key, std::string_view content,
                                  const std::string& claim) = 0;
  virtual Status Delete(const std::string& key) = 0;

  virtual Result<Upload> Begin(const std::string& key) = 0;

  /// These two return what is to be added to `upload.parts`.
  virtual Result<std::string> PutPart(const Upload& upload, std::string_view content) = 0;
  virtual Result<std::string> CopyPart(const Upload& upload, const Object& from,
                                       ByteRange range) = 0;

  /// Returns the ETag.
  virtual Result<std::string> Complete(const Upload& upload) = 0;
  virtual Status Abort(const Upload& upload) = 0;

  /// Copies an object of at most 256 MiB.
  virtual Status Copy(const Object& from, const std::string& to) = 0;

  virtual Result<SignedUpload> Sign(const std::string& key, Micros lifetime) = 0;
};

/// These two start their SDK, and contact nothing. `access.ca_file` replaces the system's bundle.
Result<std::unique_ptr<Bucket>> OpenS3Bucket(const StoreAccess& access);
Result<std::unique_ptr<Bucket>> OpenAzureContainer(const StoreAccess& access);

/// The name of the metadata entry that holds a claim.
inline constexpr char kClaimEntry[] = "spileclaim";

/// Translates an error reply. `code` is the store's name for the error, if it gave one.
Error ErrorFromReply(const StoreAccess& access, int status, std::string_view code,
                     std::string_view message);

/// The error for a reply from some other kind of server, which must not pass for an empty store.
Error NotAStore(const StoreAccess& access);

/// Returns `etag`, which proves that the store did the work. Fails if it is empty: the status of
/// success may then be a gateway's, and the outcome is unknown.
Result<std::string> Confirmed(const StoreAccess& access, std::string etag);

/// A request that got no whole reply, for the reason that libcurl gave.
Error NoReplyFrom(std::string_view endpoint, std::string_view reason);

/// The certificate authorities for TLS: those in `bundle`, or the system's if it is empty.
struct Trust {
  std::string file;
  std::string folder;
};
Trust TrustOf(const std::string& bundle);

}  // namespace spile
