#include "spile/storage/remote_storage.h"

#include <algorithm>
#include <set>

#include <arrow/io/file.h>
#include <sys/mman.h>

#include "spile/core/arrow_result.h"
#include "spile/core/certificates.h"
#include "spile/storage/remote.h"
#include "spile/storage/store.h"

namespace spile {
namespace {

/// What a store is asked to copy in one request, so that it answers before the timeout.
constexpr int64_t kCopyBytes = 64 << 20;
constexpr int64_t kMaxParts = 10'000;

class BucketFolder final : public RemoteStorage {
 public:
  /// `prefix` is empty, or ends in a slash.
  BucketFolder(std::shared_ptr<Remote> remote, std::string prefix)
      : remote_(std::move(remote)), prefix_(std::move(prefix)) {}

  std::shared_ptr<Storage> Below(std::string_view folder) const override {
    auto below = std::make_shared<BucketFolder>(*this);
    below->prefix_ = Prefix(folder);
    return below;
  }

  std::string Locate(std::string_view path) const override { return remote_->Locate(Key(path)); }
  std::string Endpoint() const override { return remote_->access().endpoint; }

  Result<std::string> LocalCopy(std::string_view path) override {
    SPILE_ASSIGN(const Object object, remote_->CachedHead(Key(path)));
    return PinnedCopy(object, "", [&] { return std::vector{ByteRange{0, object.bytes}}; });
  }

  Result<std::string> PartialCopy(
      std::string_view path, std::string_view choice,
      const std::function<Result<std::vector<ByteRange>>()>& choose) override {
    SPILE_ASSIGN(const Object object, remote_->CachedHead(Key(path)));
    if (auto whole = remote_->cache().Find(remote_->CacheName(object), true)) return *whole;
    return PinnedCopy(object, choice, choose);
  }

  Result<FileInfo> Stat(std::string_view path) override {
    SPILE_ASSIGN(const Object object, remote_->Head(Key(path)));
    return FileInfo{std::string(path), object.bytes, object.modified};
  }

  Result<std::string> Read(std::string_view path) override {
    const std::string key = Key(path);
    return remote_->Send("read", key, [&](Bucket& bucket) { return bucket.Get(key); });
  }

  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(std::string_view path) override {
    SPILE_ASSIGN(const Object object, remote_->CachedHead(Key(path)));
    if (auto cached = OpenCached(object)) return cached;
    SPILE_ASSIGN(const auto download, Download(object, {{0, object.bytes}}));
    // Once open, it outlasts its place in the cache.
    SPILE_ASSIGN(auto file, FromArrow(arrow::io::ReadableFile::Open(download->path())));
    SPILE_TRY(remote_->cache().Keep(*download, object.bytes, remote_->CacheName(object), false));
    return file;
  }

  Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenRanges(std::string_view path) override {
    SPILE_ASSIGN(Object object, remote_->CachedHead(Key(path)));
    if (auto cached = OpenCached(object)) return cached;
    return OpenObject(remote_, std::move(object));
  }

  Result<std::vector<FileInfo>> List(std::string_view folder) override {
    SPILE_ASSIGN(const ListingPage listing, ListAll(Prefix(folder), true));
    std::vector<FileInfo> files;
    for (const Object& object : listing.objects) {
      if (object.key.ends_with('/')) continue;  // Other tools mark folders so.
      files.push_back({object.key.substr(prefix_.size()), object.bytes, object.modified});
    }
    std::ranges::sort(files, {}, &FileInfo::path);
    return files;
  }

  Result<Names> Folders(std::string_view folder) override {
    const std::string prefix = Prefix(folder);
    SPILE_ASSIGN(ListingPage listing, ListAll(prefix, false));
    for (std::string& name : listing.folders) {
      name = name.substr(prefix.size(), name.size() - prefix.size() - 1);
    }
    std::erase(listing.folders, "");
    std::ranges::sort(listing.folders);
    return listing.folders;
  }

  Result<std::shared_ptr<arrow::io::OutputStream>> Create(std::string_view path) override {
    return CreateObject(remote_, Key(path));
  }

  Status Put(std::string_view path, std::string_view content) override {
    const std::string key = Key(path);
    remote_->Forget(key);
    SPILE_TRY(
        remote_->Send("write", key, [&](Bucket& bucket) { return bucket.Put(key, content, ""); }));
    return {};
  }

  Status PutIfAbsent(std::string_view path, std::string_view content) override {
    const std::string key = Key(path);
    const std::string claim = RandomUuid();
    bool uncertain = false;
    Status put = remote_->Send("create", key, [&](Bucket& bucket) -> Status {
      const auto etag = bucket.Put(key, content, claim);
      if (etag) return {};
      const ErrorKind kind = etag.error().kind;
      uncertain = uncertain || kind == ErrorKind::kUnavailable || kind == ErrorKind::kConflict;
      if (kind != ErrorKind::kConflict) return std::unexpected(etag.error());
      // The writer that came first may be this one: even libcurl repeats requests by itself.
      SPILE_ASSIGN(const Object winner, bucket.Head(key));
      uncertain = false;
      return winner.claim == claim ? Status() : std::unexpected(etag.error());
    });
    if (!put && uncertain) put.error().kind = ErrorKind::kOutcomeUnknown;
    return put;
  }

  Status Copy(std::string_view from, std::string_view to) override {
    SPILE_ASSIGN(const Object source, remote_->Head(Key(from)));
    const std::string key = Key(to);
    remote_->Forget(key);
    SPILE_TRY(CopyObject(source, key));
    const auto copy = remote_->Head(key);
    if (copy ? copy->bytes == source.bytes : copy.error().kind != ErrorKind::kNotFound) {
      return copy.transform([](const Object&) {});
    }
    return Fail(ErrorKind::kStorage, "the store said that it had written {}, but does not hold it",
                Locate(to));
  }

  Status Remove(std::string_view path) override {
    const std::string key = Key(path);
    remote_->Forget(key);
    Status status =
        remote_->Send("remove", key, [&](Bucket& bucket) { return bucket.Delete(key); });
    return !status && status.error().kind == ErrorKind::kNotFound ? Status() : status;
  }

  void EmptyCache(const Names& paths) override {
    std::set<std::string> tails;
    for (const std::string& path : paths)
      tails.insert(FileCache::TailOf(remote_->CacheName({path})));
    remote_->cache().Empty(tails);
  }

  Result<SignedUpload> SignUpload(std::string_view path, Micros lifetime) override {
    const std::string key = Key(path);
    return remote_->Send("sign an upload to", key,
                         [&](Bucket& bucket) { return bucket.Sign(key, lifetime); });
  }

 private:
  std::string Key(std::string_view path) const { return prefix_ + std::string(path); }

  std::string Prefix(std::string_view folder) const {
    return Key(folder) + (folder.empty() || folder.ends_with('/') ? "" : "/");
  }

  Result<ListingPage> ListAll(const std::string& prefix, bool deep) {
    ListingPage all;
    do {
      auto page = remote_->Send(
          "list", prefix, [&](Bucket& bucket) { return bucket.List(prefix, deep, all.next); });
      if (!page) return page;
      all.objects.append_range(page->objects);
      all.folders.append_range(page->folders);
      all.next = page->next;
    } while (!all.next.empty());
    return all;
  }

  std::shared_ptr<arrow::io::RandomAccessFile> OpenCached(const Object& object) {
    const auto path = remote_->cache().Find(remote_->CacheName(object), false);
    return path ? arrow::io::ReadableFile::Open(*path).ValueOr(nullptr) : nullptr;
  }

  Result<std::unique_ptr<FileCache::TempFile>> Download(const Object& object,
                                                        const std::vector<ByteRange>& ranges) {
    SPILE_ASSIGN(auto file, remote_->cache().Begin());
    for (const ByteRange& range : ranges) {
      const int64_t end = std::min(range.offset + range.bytes, object.bytes);
      for (int64_t at = range.offset; at < end; at += kTransferBytes) {
        SPILE_ASSIGN(const std::string bytes,
                     remote_->Fetch(object, {at, std::min(kTransferBytes, end - at)}));
        SPILE_TRY(file->WriteAt(at, bytes));
      }
    }
    return file;
  }

  Result<std::string> PinnedCopy(const Object& object, std::string_view choice,
                                 const std::function<Result<std::vector<ByteRange>>()>& choose) {
    const std::string name = remote_->CacheName(object, choice);
    if (auto path = remote_->cache().Find(name, true)) return *path;
    SPILE_ASSIGN(const auto ranges, choose());
    SPILE_ASSIGN(const auto download, Download(object, ranges));
    return remote_->cache().Keep(*download, object.bytes, name, true);
  }

  Status CopyObject(const Object& source, const std::string& key) {
    if (source.bytes <= kCopyBytes) {
      return remote_->Send("write", key, [&](Bucket& bucket) { return bucket.Copy(source, key); });
    }
    SPILE_ASSIGN(Upload upload,
                 remote_->Send("write", key, [&](Bucket& bucket) { return bucket.Begin(key); }));
    Status status = CopyParts(source, upload);
    if (!status) remote_->Abort(upload);
    return status;
  }

  Status CopyParts(const Object& source, Upload& upload) {
    const int64_t each = std::max(kCopyBytes, source.bytes / kMaxParts + 1);
    for (int64_t at = 0; at < source.bytes; at += each) {
      SPILE_ASSIGN(std::string part, remote_->Send("write", upload.key, [&](Bucket& bucket) {
        return bucket.CopyPart(upload, source, {at, std::min(each, source.bytes - at)});
      }));
      upload.parts.push_back(std::move(part));
    }
    SPILE_TRY(remote_->Complete(upload));
    return {};
  }

  std::shared_ptr<Remote> remote_;
  std::string prefix_;
};

/// The AWS SDK reads one PEM file, so `ca_file` becomes one in memory with the system's added. It
/// lasts as long as the result.
Result<std::shared_ptr<arrow::io::OutputStream>> BundleAuthorities(std::string& ca_file) {
  if (ca_file.empty()) return nullptr;
  SPILE_ASSIGN(const std::string trusted, TrustedCertificates(ca_file));
  const int descriptor = memfd_create("authorities", MFD_CLOEXEC);
  SPILE_ASSIGN(auto bundle, FromArrow(arrow::io::FileOutputStream::Open(descriptor)));
  SPILE_TRY(FromArrow(bundle->Write(trusted)));
  ca_file = Format("/proc/self/fd/{}", descriptor);
  return bundle;
}

}  // namespace

Result<std::shared_ptr<RemoteStorage>> OpenRemoteStorage(const Store& store) {
  StoreAccess access = *store.access;
  const std::string folder = store.path + "/";
  if (!folder.starts_with(access.root + "/")) {
    return Fail(ErrorKind::kUsage,
                "{} is a whole bucket, so a profile has no folder beside it; give the profile a "
                "`path` of its own",
                access.root);
  }
  SPILE_ASSIGN(auto bundle, BundleAuthorities(access.ca_file));
  SPILE_ASSIGN(auto bucket, access.service == StoreAccess::Service::kS3
                                ? OpenS3Bucket(access)
                                : OpenAzureContainer(access));
  return std::make_shared<BucketFolder>(
      std::make_shared<Remote>(access, std::move(bucket), store.cache_folder, std::move(bundle)),
      folder.substr(access.root.size() + 1));
}

}  // namespace spile
