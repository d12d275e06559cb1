#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/util/io_util.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spile/core/arrow_result.h"
#include "spile/core/text.h"
#include "spile/storage/storage.h"

namespace spile {
namespace {

/// The failure that `errno` describes.
std::unexpected<Error> Failed(std::string_view verb, const std::string& path,
                              ErrorKind kind = ErrorKind::kStorage) {
  return Fail(kind, "cannot {} {}: {}", verb, path, std::generic_category().message(errno));
}

std::string FolderOf(const std::string& path) {
  return path.substr(0, std::max<size_t>(path.rfind('/'), 1));
}

Status SyncFolder(const std::string& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return Failed("open", folder);
  Status status;
  if (fsync(descriptor) != 0) status = Failed("sync", folder);
  close(descriptor);
  return status;
}

Status MakeFolder(const std::string& folder) {
  if (access(folder.c_str(), F_OK) == 0) return {};
  SPILE_TRY(MakeFolder(FolderOf(folder)));
  if (mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) return Failed("create", folder);
  return SyncFolder(FolderOf(folder));
}

FileInfo InfoOf(std::string path, const struct stat& status) {
  return {std::move(path), status.st_size,
          status.st_mtim.tv_sec * kSecond + status.st_mtim.tv_nsec / 1000};
}

/// A file being written. The destructor removes it unless it was closed successfully.
class NewFile final : public arrow::io::OutputStream {
 public:
  static Result<std::shared_ptr<NewFile>> Make(const std::string& path) {
    SPILE_TRY(MakeFolder(FolderOf(path)));
    const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) return Failed("create", path);
    return std::make_shared<NewFile>(path, descriptor);
  }

  NewFile(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

  ~NewFile() override {
    close(descriptor_);
    if (!closed_) unlink(path_.c_str());
  }

  const std::string& path() const { return path_; }
  bool closed() const override { return closed_; }
  arrow::Result<int64_t> Tell() const override { return size_; }

  arrow::Status Write(const void* data, int64_t size) override {
    for (int64_t done = 0; done < size && status_;) {
      const ssize_t count = write(descriptor_, static_cast<const char*>(data) + done, size - done);
      if (count < 0 && errno != EINTR) status_ = Failed("write", path_);
      done += std::max<ssize_t>(count, 0);
    }
    size_ += size;
    if (size_ - flushed_ >= kFlushBytes) {
      // The disk starts on these now, so that `Sync` has less to wait for. It reports any failure.
      sync_file_range(descriptor_, flushed_, size_ - flushed_, SYNC_FILE_RANGE_WRITE);
      flushed_ = size_;
    }
    return ArrowStatus();
  }

  /// Makes the content durable, but not yet the name.
  Status Sync() {
    if (status_ && fsync(descriptor_) != 0) status_ = Failed("write", path_);
    return status_;
  }

  arrow::Status Close() override {
    if (!closed_ && Sync()) status_ = SyncFolder(FolderOf(path_));
    closed_ = status_.has_value();
    return ArrowStatus();
  }

 private:
  static constexpr int64_t kFlushBytes = 2 << 20;

  arrow::Status ArrowStatus() const {
    return status_ ? arrow::Status::OK() : arrow::Status::IOError(status_.error().message);
  }

  std::string path_;
  int descriptor_;
  int64_t size_ = 0;
  int64_t flushed_ = 0;
  bool closed_ = false;
  Status status_;  ///< A failure is final: a file with a gap must never become whole.
};

std::string TemporaryBeside(const std::string& path) {
  return Format("{}/.{}.tmp", FolderOf(path), RandomUuid());
}

/// A hidden neighbour of `path` that holds `content`.
Result<std::shared_ptr<NewFile>> WriteBeside(const std::string& path, std::string_view content) {
  SPILE_ASSIGN(auto file, NewFile::Make(TemporaryBeside(path)));
  SPILE_TRY(FromArrow(file->Write(content.data(), std::ssize(content))));
  SPILE_TRY(file->Sync());
  return file;
}

class Local final : public Storage {
 public:
  explicit Local(std::string root) : root_(std::move(root)) {
    while (root_.ends_with('/')) root_.pop_back();
  }

  std::shared_ptr<Storage> Below(std::string_view folder) const override {
    auto below = LocalStorage(Locate(folder));
    below->compression = compression;
    return below;
  }

  std::string Locate(std::string_view path) const override {
    return path.empty() && !root_.empty() ? root_ : Format("{}/{}", root_, path);
  }

  Result<std::string> LocalCopy(std::string_view path) override {
    SPILE_TRY(Stat(path));
    return Locate(path);
  }

  Result<FileInfo> Stat(std::string_view path) override {
    const std::string file = Locate(path);
    struct stat status{};
    if (stat(file.c_str(), &status) == 0) return InfoOf(std::string(path), status);
    return Failed("read", file, errno == ENOENT ? ErrorKind::kNotFound : ErrorKind::kStorage);
  }

  Result<std::string> Read(std::string_view path) override {
    SPILE_ASSIGN(const auto file, Open(path));
    SPILE_ASSIGN(const int64_t size, FromArrow(file->GetSize()));
    SPILE_ASSIGN(const auto content, FromArrow(file->Read(size)));
    return content->ToString();
  }

  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(std::string_view path) override {
    auto file = arrow::io::ReadableFile::Open(Locate(path));
    if (!file.ok()) SPILE_TRY(Stat(path));
    // Another process may have made the file between the two calls.
    const bool missed = arrow::internal::ErrnoFromStatus(file.status()) == ENOENT;
    return FromArrow(std::move(file), missed ? ErrorKind::kNotFound : ErrorKind::kStorage);
  }

  Result<std::vector<FileInfo>> List(std::string_view folder) override {
    std::vector<FileInfo> files;
    const bool whole = folder.empty() || folder.ends_with('/');
    SPILE_TRY(Walk(Format("{}{}", folder, whole ? "" : "/"), files));
    std::ranges::sort(files, {}, &FileInfo::path);
    return files;
  }

  Result<Names> Folders(std::string_view folder) override {
    SPILE_ASSIGN(Names names, Entries(folder));
    std::erase_if(names, [&](const std::string& name) {
      return access(Format("{}/{}/", Locate(folder), name).c_str(), F_OK) != 0;
    });
    std::ranges::sort(names);
    return names;
  }

  Result<std::shared_ptr<arrow::io::OutputStream>> Create(std::string_view path) override {
    return NewFile::Make(Locate(path));
  }

  Status Put(std::string_view path, std::string_view content) override {
    const std::string file = Locate(path);
    SPILE_ASSIGN(const auto temporary, WriteBeside(file, content));
    if (std::rename(temporary->path().c_str(), file.c_str()) != 0) return Failed("write", file);
    return SyncFolder(FolderOf(file));
  }

  Status PutIfAbsent(std::string_view path, std::string_view content) override {
    const std::string file = Locate(path);
    SPILE_ASSIGN(auto temporary, WriteBeside(file, content));
    if (link(temporary->path().c_str(), file.c_str()) != 0) {
      if (errno == EEXIST) return Failed("create", file, ErrorKind::kConflict);
      // A network file system may have made the link and lost the reply.
      const bool unknown = errno == EIO || errno == ETIMEDOUT;
      return Failed("create", file, unknown ? ErrorKind::kOutcomeUnknown : ErrorKind::kStorage);
    }
    temporary.reset();
    const Status synced = SyncFolder(FolderOf(file));
    if (!synced) return std::unexpected(Error{ErrorKind::kOutcomeUnknown, synced.error().message});
    return {};
  }

  Status Copy(std::string_view from, std::string_view to) override {
    SPILE_TRY(Stat(from));
    const std::string file = Locate(to);
    SPILE_TRY(MakeFolder(FolderOf(file)));
    // The second name is made beside `from`, where no reader of `to`'s folder meets it.
    const std::string temporary = TemporaryBeside(Locate(from));
    if (link(Locate(from).c_str(), temporary.c_str()) != 0) {
      return Failed("write", file, errno == ENOENT ? ErrorKind::kNotFound : ErrorKind::kStorage);
    }
    Status status;
    if (std::rename(temporary.c_str(), file.c_str()) != 0) status = Failed("write", file);
    // Renaming does nothing if `to` is that very file already.
    unlink(temporary.c_str());
    return status ? SyncFolder(FolderOf(file)) : status;
  }

  Status Remove(std::string_view path) override {
    const std::string file = Locate(path);
    if (unlink(file.c_str()) == 0) return SyncFolder(FolderOf(file));
    if (errno == ENOENT) return {};
    return Failed("remove", file);
  }

 private:
  Result<Names> Entries(std::string_view folder) const {
    const std::string place = Locate(folder);
    DIR* const stream = opendir(place.c_str());
    if (stream == nullptr && errno == ENOENT) return Names{};
    if (stream == nullptr) return Failed("list", place);
    Result<Names> names;
    const dirent* entry = nullptr;
    for (errno = 0; (entry = readdir(stream)) != nullptr; errno = 0) {
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names->emplace_back(name);
    }
    if (errno != 0) names = Failed("list", place);
    closedir(stream);
    return names;
  }

  /// Does not follow links, which might lead a vacuum out of its table.
  Status Walk(const std::string& prefix, std::vector<FileInfo>& files) const {
    SPILE_ASSIGN(const Names names, Entries(prefix));
    for (const std::string& name : names) {
      const std::string file = Locate(prefix + name);
      struct stat status{};
      if (lstat(file.c_str(), &status) != 0) {
        if (errno != ENOENT) return Failed("read", file);
      } else if (S_ISDIR(status.st_mode)) {
        SPILE_TRY(Walk(prefix + name + "/", files));
      } else {
        files.push_back(InfoOf(prefix + name, status));
      }
    }
    return {};
  }

  std::string root_;
};

}  // namespace

std::shared_ptr<Storage> LocalStorage(std::string root) {
  return std::make_shared<Local>(std::move(root));
}

}  // namespace spile
