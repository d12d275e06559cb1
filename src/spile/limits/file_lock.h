#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "spile/core/error.h"

namespace spile {

/// An exclusive lock on a file, among threads and processes. It ends with its holder, even a
/// killed one.
class FileLock {
 public:
  /// Takes the lock, making the file and its folders; nothing if another holds it.
  static Result<std::optional<FileLock>> Try(const std::string& path);

  /// Like `Try`, but locks only `length` bytes, wherever they are free between `first` and `end`.
  static Result<std::optional<FileLock>> TryRange(const std::string& path, int64_t first,
                                                  int64_t end, int64_t length);

  FileLock(FileLock&& other) noexcept;
  FileLock& operator=(FileLock&& other) noexcept;
  ~FileLock();

 private:
  explicit FileLock(int descriptor) : descriptor_(descriptor) {}
  static Result<FileLock> Open(const std::string& path);

  int descriptor_;
};

}  // namespace spile
