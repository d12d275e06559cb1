#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/io/type_fwd.h>

#include "spile/core/clock.h"
#include "spile/core/error.h"

namespace spile {

struct FileInfo {
  std::string path;
  int64_t bytes = 0;
  Micros modified = 0;
};

/// Files below one root. Paths are relative, with `/`; folders are created as needed. A write
/// is durable once it returns. Every method may be called from several threads.
class Storage {
 public:
  virtual ~Storage() = default;

  /// The files below `folder`, which may be empty for the root.
  virtual std::shared_ptr<Storage> Below(std::string_view folder) const = 0;

  /// The full path or URL, for messages.
  virtual std::string Locate(std::string_view path) const = 0;

  /// A local file with the content of the immutable file `path`, for DuckDB.
  virtual Result<std::string> LocalCopy(std::string_view path) = 0;

  /// Fails with `kNotFound` if there is no such file, as do `Read` and `Open`.
  virtual Result<FileInfo> Stat(std::string_view path) = 0;
  virtual Result<std::string> Read(std::string_view path) = 0;
  virtual Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(std::string_view path) = 0;

  /// Every file at any depth below `folder`, by path; none if the folder does not exist.
  virtual Result<std::vector<FileInfo>> List(std::string_view folder) = 0;

  /// The names of the folders directly in `folder`, in order.
  virtual Result<std::vector<std::string>> Folders(std::string_view folder) = 0;

  /// Begins a file under a name that nobody else uses. It is durable once closed, and vanishes if
  /// the stream is dropped before that.
  virtual Result<std::shared_ptr<arrow::io::OutputStream>> Create(std::string_view path) = 0;

  /// Replaces a file atomically.
  virtual Status Put(std::string_view path, std::string_view content) = 0;

  /// Creates a file atomically. Fails with `kConflict` if it exists, and with `kOutcomeUnknown` if
  /// it may have been created.
  virtual Status PutIfAbsent(std::string_view path, std::string_view content) = 0;

  /// Replaces the file `to` atomically by a copy of the immutable file `from`, of any size. Fails
  /// with `kNotFound` if there is no `from`.
  virtual Status Copy(std::string_view from, std::string_view to) = 0;

  /// Succeeds also if there is no such file.
  virtual Status Remove(std::string_view path) = 0;

  /// Removes every file below `folder`.
  Status Empty(std::string_view folder) {
    SPILE_ASSIGN(const std::vector<FileInfo> files, List(folder));
    for (const FileInfo& file : files) SPILE_TRY(Remove(file.path));
    return {};
  }

  /// The codec of the parts that are written here: "snappy" or "zstd". `Below` passes it on.
  std::string compression = "snappy";
};

/// The files below the absolute path `root`, which need not exist yet.
std::shared_ptr<Storage> LocalStorage(std::string root);

}  // namespace spile
