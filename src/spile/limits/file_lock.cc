#include "spile/limits/file_lock.h"

#include <cerrno>
#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace spile {

namespace {

std::unexpected<Error> CannotLock(const std::string& path, int code) {
  return Fail(ErrorKind::kStorage, "cannot lock {}: {}", path,
              std::generic_category().message(code));
}

}  // namespace

Result<FileLock> FileLock::Open(const std::string& path) {
  const auto open = [&] { return ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666); };
  FileLock file(open());
  std::error_code error;
  if (file.descriptor_ < 0 && errno == ENOENT) {
    std::filesystem::create_directories(std::filesystem::path(path).parent_path(), error);
    file.descriptor_ = open();
  }
  if (file.descriptor_ >= 0) return file;
  return CannotLock(path, error ? error.value() : errno);
}

Result<std::optional<FileLock>> FileLock::Try(const std::string& path) {
  SPILE_ASSIGN(FileLock lock, Open(path));
  if (flock(lock.descriptor_, LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno == EWOULDBLOCK) return std::nullopt;
  return CannotLock(path, errno);
}

Result<std::optional<FileLock>> FileLock::TryRange(const std::string& path, int64_t first,
                                                   int64_t end, int64_t length) {
  SPILE_ASSIGN(FileLock lock, Open(path));
  while (first + length <= end) {
    struct flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = first, .l_len = length};
    if (fcntl(lock.descriptor_, F_OFD_SETLK, &range) == 0) return lock;
    if (errno != EAGAIN || fcntl(lock.descriptor_, F_OFD_GETLK, &range) != 0) {
      return CannotLock(path, errno);
    }
    if (range.l_type != F_UNLCK) first = range.l_len > 0 ? range.l_start + range.l_len : end;
  }
  return std::nullopt;
}

FileLock::FileLock(FileLock&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

FileLock& FileLock::operator=(FileLock&& other) noexcept {
  const FileLock previous(std::exchange(descriptor_, std::exchange(other.descriptor_, -1)));
  return *this;
}

FileLock::~FileLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace spile
