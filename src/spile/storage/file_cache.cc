#include "spile/storage/file_cache.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <limits>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spile/core/clock.h"
#include "spile/core/text.h"

namespace spile {
namespace {

constexpr std::string_view kLeaseSuffix = ".lease";
constexpr int64_t kBlockBytes = 512;

std::unexpected<Error> CacheFailed(const std::string& path) {
  return Fail(ErrorKind::kStorage, "cannot write {} in the cache: {}", path,
              std::generic_category().message(errno));
}

/// Excludes other threads and other processes.
class PathLock {
 public:
  explicit PathLock(const std::string& path, int flags = 0)
      : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    while (!(held_ = flock(descriptor_, LOCK_EX | flags) == 0) && errno == EINTR) {
    }
  }
  PathLock(const PathLock&) = delete;
  PathLock& operator=(const PathLock&) = delete;
  ~PathLock() { close(descriptor_); }

  bool held() const { return held_; }

 private:
  int descriptor_;
  bool held_ = false;
};

Micros MicrosOf(const timespec& time) { return time.tv_sec * kSecond + time.tv_nsec / 1000; }

}  // namespace

FileCache::TempFile::~TempFile() {
  unlink(path_.c_str());
  close(descriptor_);
}

Status FileCache::TempFile::WriteAt(int64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno != EINTR) return CacheFailed(path_);
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
    offset += std::max<ssize_t>(count, 0);
  }
  return {};
}

FileCache::~FileCache() {
  if (!lease_ && added_ == 0) return;
  const PathLock lock(folder_);
  lease_.reset();
  Trim(emptied_ ? 0 : limit_);
}

Result<std::unique_ptr<FileCache::TempFile>> FileCache::Begin() {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) return Fail(ErrorKind::kStorage, "cannot create {}: {}", folder_, error.message());
  const PathLock lock(folder_);
  return MakeTempFile(".tmp");
}

Result<std::string> FileCache::Keep(TempFile& file, int64_t bytes, const std::string& name,
                                    bool pin) {
  const std::array<timespec, 2> never{};
  struct stat status{};
  // Without the sync, a power cut could leave a file of the right name and size, full of zeros.
  if (ftruncate(file.descriptor_, bytes) != 0 || fdatasync(file.descriptor_) != 0 ||
      futimens(file.descriptor_, never.data()) != 0 || fstat(file.descriptor_, &status) != 0) {
    return CacheFailed(file.path_);
  }
  std::string path = Format("{}/{}", folder_, name);
  const PathLock lock(folder_);
  // A copy that came first may be pinned already, so it stays.
  if (access(path.c_str(), F_OK) != 0 && std::rename(file.path_.c_str(), path.c_str()) != 0) {
    return CacheFailed(path);
  }
  SPILE_TRY(Touch(path, pin));
  added_ += status.st_blocks * kBlockBytes;
  if (added_ > limit_ / 16) Trim(limit_);
  return path;
}

std::optional<std::string> FileCache::Find(const std::string& name, bool pin) {
  std::string path = Format("{}/{}", folder_, name);
  const PathLock lock(folder_);
  if (!Touch(path, pin)) return std::nullopt;
  return path;
}

void FileCache::Forget(const std::string& name) { unlink(Format("{}/{}", folder_, name).c_str()); }

void FileCache::Empty(const std::set<std::string>& tails) {
  const PathLock lock(folder_);
  emptied_ = true;
  std::error_code error;
  for (std::filesystem::directory_iterator file(folder_, error);
       !error && file != std::default_sentinel; file.increment(error)) {
    if (tails.contains(TailOf(file->path().filename()))) unlink(file->path().c_str());
  }
  Trim(0);
}

Result<std::unique_ptr<FileCache::TempFile>> FileCache::MakeTempFile(std::string_view suffix) {
  std::string path = Format("{}/.{}{}", folder_, RandomUuid(), suffix);
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) return CacheFailed(path);
  auto file = std::make_unique<TempFile>(path, descriptor);
  if (flock(descriptor, LOCK_EX) != 0) return CacheFailed(path);
  return file;
}

Status FileCache::Touch(const std::string& path, bool pin) {
  if (pin && !lease_) {
    SPILE_ASSIGN(lease_, MakeTempFile(kLeaseSuffix));
  }
  const std::array<timespec, 2> times{{{0, UTIME_NOW}, {0, pin ? UTIME_NOW : UTIME_OMIT}}};
  if (utimensat(AT_FDCWD, path.c_str(), times.data(), 0) != 0) return CacheFailed(path);
  return {};
}

void FileCache::Trim(int64_t limit) {
  struct Entry {
    std::string path;
    int64_t bytes;
    Micros pinned;
    Micros used;
  };
  added_ = 0;
  std::vector<Entry> entries;
  int64_t total = 0;
  Micros oldest_lease = std::numeric_limits<Micros>::max();
  std::error_code error;
  for (std::filesystem::directory_iterator file(folder_, error);
       !error && file != std::default_sentinel; file.increment(error)) {
    const std::string path = file->path();
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    if (!file->path().filename().native().starts_with('.')) {
      entries.push_back({path, status.st_blocks * kBlockBytes, MicrosOf(status.st_mtim),
                         MicrosOf(status.st_ctim)});
      total += entries.back().bytes;
    } else if (PathLock(path, LOCK_NB).held()) {
      unlink(path.c_str());  // Its process has died.
    } else if (path.ends_with(kLeaseSuffix)) {
      oldest_lease = std::min(oldest_lease, MicrosOf(status.st_mtim));
    }
  }
  if (error) return;  // A lease may have been missed.
  std::ranges::sort(entries, {}, &Entry::used);
  for (const Entry& entry : entries) {
    if (total <= limit) break;
    if (entry.pinned < oldest_lease && unlink(entry.path.c_str()) == 0) total -= entry.bytes;
  }
}

}  // namespace spile
