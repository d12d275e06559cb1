#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "spile/storage/bucket.h"
#include "spile/storage/file_cache.h"

// Internal to this folder.
namespace spile {

/// The largest piece of a file that one request carries, and so that is in memory at once.
inline constexpr int64_t kTransferBytes = 8 << 20;

/// A bucket with retries and a cache. All the `Storage` objects of the bucket share it.
class Remote {
 public:
  Remote(StoreAccess access, std::unique_ptr<Bucket> bucket, std::string cache_folder,
         std::shared_ptr<arrow::io::OutputStream> ca_bundle)
      : access_(std::move(access)),
        ca_bundle_(std::move(ca_bundle)),
        bucket_(std::move(bucket)),
        cache_(std::move(cache_folder), access_.cache_bytes) {}

  const StoreAccess& access() const { return access_; }
  FileCache& cache() { return cache_; }

  std::string Locate(std::string_view key) const;

  /// Calls `request`, and retries while it fails with `kUnavailable`. An error names `verb` and
  /// `key`.
  template <typename Request>
  auto Send(std::string_view verb, std::string_view key, const Request& request) {
    for (int tries = 1;; ++tries) {
      auto outcome = request(*bucket_);
      const Result<bool> again =
          WaitToRetry(outcome || outcome.error().kind != ErrorKind::kUnavailable, tries);
      if (again.value_or(false)) continue;
      if (!again) outcome = std::unexpected(again.error());
      if (!outcome)
        outcome = WithContext(Format("cannot {} {}", verb, Locate(key)), outcome.error());
      return outcome;
    }
  }

  Result<Object> Head(const std::string& key);
  Result<std::string> Fetch(const Object& object, ByteRange range);

  /// Makes the uploaded object visible, and returns its ETag.
  Result<std::string> Complete(const Upload& upload);
  void Abort(const Upload& upload);

  /// Like `Head`, for an immutable object: the store is asked once.
  Result<Object> CachedHead(const std::string& key);
  void Remember(const Object& object);
  void Forget(const std::string& key);

  /// The file name in the cache for this version of an object, or for a choice of its ranges.
  std::string CacheName(const Object& object, std::string_view choice = "") const;

 private:
  Result<bool> WaitToRetry(bool answered, int tries);

  const StoreAccess access_;
  const std::shared_ptr<arrow::io::OutputStream> ca_bundle_;  ///< Keeps `access_.ca_file` alive.
  const std::unique_ptr<Bucket> bucket_;
  FileCache cache_;
  std::atomic<bool> answers_ = false;  ///< Whether the last request got through in the end.

  std::mutex mutex_;
  std::map<std::string, Object> known_;
};

/// Uploads as it is written, and leaves a copy in the cache. See `Storage::Create`.
std::shared_ptr<arrow::io::OutputStream> CreateObject(std::shared_ptr<Remote> remote,
                                                      std::string key);

/// Fetches what is read.
std::shared_ptr<arrow::io::RandomAccessFile> OpenObject(std::shared_ptr<Remote> remote,
                                                        Object object);

}  // namespace spile
