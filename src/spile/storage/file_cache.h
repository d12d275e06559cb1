#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "spile/core/error.h"

// Internal to this folder.
namespace spile {

/// A cache of downloaded files, shared by threads and processes. Once it passes its limit, the
/// least recently used files are evicted. A pinned file stays until its `FileCache` is destroyed.
///
/// A file's modification time says when it was last pinned. Its change time says when it was last
/// used. Each `FileCache` that has pinned files locks a lease file, dated from its first pin.
class FileCache {
 public:
  /// A hidden file. It is locked while this object lives, and then removed.
  class TempFile {
   public:
    TempFile(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}
    TempFile(const TempFile&) = delete;
    TempFile& operator=(const TempFile&) = delete;
    ~TempFile();

    const std::string& path() const { return path_; }
    Status WriteAt(int64_t offset, std::string_view bytes);

   private:
    friend FileCache;

    std::string path_;
    int descriptor_;
  };

  /// Touches nothing yet.
  FileCache(std::string folder, int64_t limit) : folder_(std::move(folder)), limit_(limit) {}
  ~FileCache();

  Result<std::unique_ptr<TempFile>> Begin();

  /// Sizes `file` to `bytes` and stores it as `name`. Unless pinned, it may be evicted at once.
  Result<std::string> Keep(TempFile& file, int64_t bytes, const std::string& name, bool pin);

  /// The path of the file `name`, if it is there.
  std::optional<std::string> Find(const std::string& name, bool pin);

  void Forget(const std::string& name);

  /// What the names of all copies of one file share: the part after the first dash.
  static std::string TailOf(const std::string& name) { return name.substr(name.find('-') + 1); }

  /// Evicts the files with these `tails`, and all that are not pinned. Those that this object has
  /// pinned follow when it is destroyed.
  void Empty(const std::set<std::string>& tails);

 private:
  // These need the folder's lock.
  Result<std::unique_ptr<TempFile>> MakeTempFile(std::string_view suffix);
  Status Touch(const std::string& path, bool pin);
  void Trim(int64_t limit);

  std::string folder_;
  int64_t limit_;
  bool emptied_ = false;
  std::unique_ptr<TempFile> lease_;
  std::atomic<int64_t> added_ = 0;  ///< Bytes since the last trim.
};

}  // namespace spile
