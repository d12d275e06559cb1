#include "spile/storage/remote.h"

#include <algorithm>
#include <cstring>
#include <random>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "spile/core/context.h"
#include "spile/storage/store.h"

namespace spile {
namespace {

/// A store that has answered before gets about ten seconds to recover. Any other fails sooner.
constexpr int kTries = 7;
constexpr int kTriesWithoutAnswer = 3;
constexpr Micros kFirstPause = 100 * kMillisecond;

constexpr size_t kCacheNameTail = 80;

std::stop_token retry_stop;

arrow::Status ToArrow(const Status& status) {
  return status ? arrow::Status::OK() : arrow::Status::IOError(status.error().message);
}

class NewObject final : public arrow::io::OutputStream {
 public:
  NewObject(std::shared_ptr<Remote> remote, std::string key)
      : remote_(std::move(remote)),
        object_{std::move(key)},
        copy_(remote_->cache().Begin().value_or(nullptr)) {
    pending_.reserve(kTransferBytes);
  }

  ~NewObject() override {
    if (closed_) return;
    if (upload_) remote_->Abort(*upload_);
    if (!may_exist_) return;
    std::ignore = remote_->Send("remove", object_.key,
                                [&](Bucket& bucket) { return bucket.Delete(object_.key); });
  }

  bool closed() const override { return closed_; }
  arrow::Result<int64_t> Tell() const override { return object_.bytes + std::ssize(pending_); }

  arrow::Status Write(const void* data, int64_t size) override {
    for (std::string_view rest(static_cast<const char*>(data), size); !rest.empty() && status_;) {
      if (std::ssize(pending_) == kTransferBytes) status_ = SendPart();
      const std::string_view some = rest.substr(0, kTransferBytes - pending_.size());
      pending_ += some;
      rest.remove_prefix(some.size());
    }
    return ToArrow(status_);
  }

  arrow::Status Close() override {
    if (!closed_ && status_) status_ = Finish();
    closed_ = status_.has_value();
    return ToArrow(status_);
  }

 private:
  Status SendPart() {
    const std::string& key = object_.key;
    if (!upload_) {
      SPILE_ASSIGN(upload_,
                   remote_->Send("write", key, [&](Bucket& bucket) { return bucket.Begin(key); }));
    }
    SPILE_ASSIGN(std::string part, remote_->Send("write", key, [&](Bucket& bucket) {
      return bucket.PutPart(*upload_, pending_);
    }));
    upload_->parts.push_back(std::move(part));
    CachePending();
    return {};
  }

  /// The cache only saves a download, so its failure is not the file's.
  void CachePending() {
    if (copy_ && !copy_->WriteAt(object_.bytes, pending_)) copy_.reset();
    object_.bytes += std::ssize(pending_);
    pending_.clear();
  }

  Status Finish() {
    may_exist_ = true;
    if (upload_) {
      SPILE_TRY(SendPart());
      SPILE_ASSIGN(object_.etag, remote_->Complete(*upload_));
    } else {
      SPILE_ASSIGN(object_.etag, remote_->Send("write", object_.key, [&](Bucket& bucket) {
        return bucket.Put(object_.key, pending_, "");
      }));
      CachePending();
    }
    pending_.shrink_to_fit();
    remote_->Remember(object_);
    if (!copy_) return {};
    std::ignore = remote_->cache().Keep(*copy_, object_.bytes, remote_->CacheName(object_), false);
    copy_.reset();
    return {};
  }

  std::shared_ptr<Remote> remote_;
  Object object_;  ///< Counts the bytes that were sent.
  std::unique_ptr<FileCache::TempFile> copy_;
  std::string pending_;
  std::optional<Upload> upload_;
  bool may_exist_ = false;
  bool closed_ = false;
  Status status_;  ///< A failure is final: a file with a gap must never become whole.
};

class ObjectRanges final : public arrow::io::RandomAccessFile {
 public:
  ObjectRanges(std::shared_ptr<Remote> remote, Object object)
      : remote_(std::move(remote)), object_(std::move(object)) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<int64_t> GetSize() override { return object_.bytes; }
  arrow::Result<int64_t> Tell() const override { return position_; }

  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    auto bytes = remote_->Fetch(object_, {position_, std::min(size, object_.bytes - position_)});
    if (!bytes) return arrow::Status::IOError(bytes.error().message);
    position_ += std::ssize(*bytes);
    return arrow::Buffer::FromString(*std::move(bytes));
  }

  arrow::Result<int64_t> Read(int64_t size, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const auto bytes, Read(size));
    std::memcpy(out, bytes->data(), bytes->size());
    return bytes->size();
  }

 private:
  std::shared_ptr<Remote> remote_;
  Object object_;
  int64_t position_ = 0;
};

}  // namespace

void EndStoreRetriesOn(std::stop_token stop) { retry_stop = std::move(stop); }

std::string Remote::Locate(std::string_view key) const {
  if (key.ends_with('/')) key.remove_suffix(1);
  return key.empty() ? access_.root : Format("{}/{}", access_.root, key);
}

Result<bool> Remote::WaitToRetry(bool answered, int tries) {
  if (answered || tries >= (answers_ ? kTries : kTriesWithoutAnswer)) {
    answers_ = answered;
    return false;
  }
  const Micros pause = kFirstPause << (tries - 1);
  SPILE_TRY(Context{retry_stop}.Sleep(pause + std::random_device()() % pause));
  return true;
}

Result<Object> Remote::Head(const std::string& key) {
  return Send("read", key, [&](Bucket& bucket) { return bucket.Head(key); });
}

Result<std::string> Remote::Fetch(const Object& object, ByteRange range) {
  if (range.bytes <= 0) return "";
  return Send("read", object.key, [&](Bucket& bucket) -> Result<std::string> {
    auto bytes = bucket.GetRange(object, range);
    if (!bytes && bytes.error().kind == ErrorKind::kConflict) {
      return Fail(ErrorKind::kStorage, "it was replaced while being read; run again");
    }
    if (!bytes || std::ssize(*bytes) == range.bytes) return bytes;
    return Fail(ErrorKind::kUnavailable, "{} bytes came instead of {}", bytes->size(), range.bytes);
  });
}

Result<std::string> Remote::Complete(const Upload& upload) {
  return Send("write", upload.key, [&](Bucket& bucket) -> Result<std::string> {
    auto etag = bucket.Complete(upload);
    if (etag || etag.error().kind == ErrorKind::kUnavailable) return etag;
    // S3 forgets an upload once it is complete, though its reply may have been lost.
    const auto object = bucket.Head(upload.key);
    return object && object->claim == upload.claim ? object->etag : etag;
  });
}

void Remote::Abort(const Upload& upload) { std::ignore = bucket_->Abort(upload); }

Result<Object> Remote::CachedHead(const std::string& key) {
  if (const std::scoped_lock lock(mutex_); known_.contains(key)) return known_.at(key);
  SPILE_ASSIGN(Object object, Head(key));
  Remember(object);
  return object;
}

void Remote::Remember(const Object& object) {
  const std::scoped_lock lock(mutex_);
  known_[object.key] = object;
}

void Remote::Forget(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  if (const auto entry = known_.extract(key)) cache_.Forget(CacheName(entry.mapped()));
}

std::string Remote::CacheName(const Object& object, std::string_view choice) const {
  // Folder names are left out, since they may come from a secret reference.
  std::string tail = object.key.substr(object.key.rfind('/') + 1);
  tail.erase(0, tail.size() - std::min(tail.size(), kCacheNameTail));
  // DuckDB reads patterns and partitions into a name.
  std::ranges::replace_if(
      tail, [](unsigned char c) { return c > 'z' || (std::isalnum(c) == 0 && c != '.'); }, '-');
  const std::string version = Format("{}\n{}\n{}\n{}\n{}", access_.endpoint, Locate(object.key),
                                     object.etag, object.bytes, choice);
  return Format("{:016x}-{}", std::hash<std::string>()(version), tail);
}

std::shared_ptr<arrow::io::OutputStream> CreateObject(std::shared_ptr<Remote> remote,
                                                      std::string key) {
  return std::make_shared<NewObject>(std::move(remote), std::move(key));
}

std::shared_ptr<arrow::io::RandomAccessFile> OpenObject(std::shared_ptr<Remote> remote,
                                                        Object object) {
  return std::make_shared<ObjectRanges>(std::move(remote), std::move(object));
}

}  // namespace spile
