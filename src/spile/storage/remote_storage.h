#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "spile/storage/storage.h"

namespace spile {

struct Store;

struct ByteRange {
  int64_t offset = 0;
  int64_t bytes = 0;
};

/// A URL that allows one file to be written with an HTTP PUT, for a while. Keep it out of messages.
struct SignedUpload {
  std::string url;
  bool block_blob = false;  ///< The request needs the header `x-ms-blob-type: BlockBlob`.
};

/// Files in an object store. `Open` and `LocalCopy` fetch a whole file unless it is cached.
/// A local copy lasts as long as any storage with the same root.
class RemoteStorage : public Storage {
 public:
  /// Null if `storage` is on this machine.
  static RemoteStorage* Of(Storage& storage) { return dynamic_cast<RemoteStorage*>(&storage); }

  /// The address of the service, which `Locate` leaves out.
  virtual std::string Endpoint() const = 0;

  /// Like `Open`, but fetches just the bytes that are read, with a request for each read.
  virtual Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenRanges(
      std::string_view path) = 0;

  /// Like `LocalCopy`, but outside the ranges that `choose` returns, the copy may hold zeros.
  /// `choice` is the cache key of these ranges, so `choose` is called only once for it.
  virtual Result<std::string> PartialCopy(
      std::string_view path, std::string_view choice,
      const std::function<Result<std::vector<ByteRange>>()>& choose) = 0;

  /// Removes the local copies of `paths` at once, and all others as soon as they are not in use.
  virtual void EmptyCache(const std::vector<std::string>& paths) = 0;

  virtual Result<SignedUpload> SignUpload(std::string_view path, Micros lifetime) = 0;
};

/// `store.access` must be set. Contacts nothing.
Result<std::shared_ptr<RemoteStorage>> OpenRemoteStorage(const Store& store);

}  // namespace spile
