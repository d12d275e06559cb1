#include "spile/delta/upkeep.h"

#include <map>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "spile/core/arrow_result.h"
#include "spile/delta/deletion_vector.h"
#include "spile/storage/remote_storage.h"

namespace spile::delta {
namespace {

constexpr std::string_view kParquetEnding = "PAR1";

/// A power cut may leave a local file of the right size that ends in zeros.
Result<bool> EndsAsParquet(Storage& storage, const FileInfo& file) {
  constexpr auto kBytes = std::ssize(kParquetEnding);
  if (file.bytes < kBytes) return false;
  if (RemoteStorage::Of(storage) != nullptr) return true;
  SPILE_ASSIGN(const auto stream, storage.Open(file.path));
  SPILE_ASSIGN(const auto ending, FromArrow(stream->ReadAt(file.bytes - kBytes, kBytes)));
  return std::string_view(*ending) == kParquetEnding;
}

}  // namespace

Result<bool> IsIntact(Storage& storage, const DataFile& file) {
  const auto info = storage.Stat(file.Path());
  if (!info && info.error().kind == ErrorKind::kNotFound) return false;
  SPILE_TRY(info);
  if (info->bytes != file.bytes) return false;
  if (const auto deleted = DeletedRows(storage, file); !deleted) {
    const ErrorKind kind = deleted.error().kind;
    if (kind == ErrorKind::kNotFound || kind == ErrorKind::kMalformed) return false;
    return std::unexpected(deleted.error());
  }
  return EndsAsParquet(storage, *info);
}

Result<std::vector<DataFile>> LostFiles(const Snapshot& table, const Context& context) {
  Storage& storage = *table.storage;
  std::map<std::string, int64_t> listed;
  if (RemoteStorage::Of(storage) != nullptr && !table.files.empty()) {
    SPILE_ASSIGN(const std::vector<FileInfo> files, storage.List(""));
    for (const FileInfo& file : files) listed[file.path] = file.bytes;
  }
  const auto is_listed = [&](const DataFile& file) {
    const auto data = listed.find(file.Path());
    if (data == listed.end() || data->second != file.bytes) return false;
    if (!file.deletions) return true;
    const auto vector = listed.find(DeletionVectorPath(file).value_or(""));
    // A vector has a length before it, and a checksum after it.
    return vector != listed.end() &&
           vector->second - file.deletions->offset.value_or(1) >= file.deletions->bytes + 8;
  };
  std::vector<DataFile> lost;
  for (const DataFile& file : table.files) {
    if (is_listed(file)) continue;
    SPILE_TRY(context.Check());
    SPILE_ASSIGN(const bool whole, IsIntact(storage, file));
    if (!whole) lost.push_back(file);
  }
  return lost;
}

}  // namespace spile::delta
