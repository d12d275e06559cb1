#include "spile/delta/upkeep.h"

#include <algorithm>
#include <map>
#include <regex>
#include <set>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/uri.h>

#include "spile/core/arrow_result.h"
#include "spile/delta/deletion_vector.h"
#include "spile/delta/position.h"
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

/// Whether a file lies where the table's files do, under a name such as Delta writers give them.
bool LooksLikeData(const std::string& path, const Names& partition_columns) {
  static const std::regex name(
      R"((part-|deletion_vector_).*[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}.*\.(parquet|bin))");
  const Names segments = Split(path, '/');
  const auto is_partition = [&](const std::string& folder) {
    return folder.contains('=') &&
           Contains(partition_columns, arrow::util::UriUnescape(Split(folder, '=').front()));
  };
  return std::all_of(segments.begin(), segments.end() - 1, is_partition) &&
         std::regex_match(segments.back(), name);
}

void AddPaths(const DataFile& file, std::set<std::string>& paths) {
  paths.insert(file.Path());
  if (const auto vector = DeletionVectorPath(file)) paths.insert(*vector);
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
  std::vector<DataFile> lost;
  for (const DataFile& file : table.files) {
    const auto found = listed.find(file.Path());
    if (found != listed.end() && found->second == file.bytes && !file.deletions) continue;
    SPILE_TRY(context.Check());
    SPILE_ASSIGN(const bool whole, IsIntact(storage, file));
    if (!whole) lost.push_back(file);
  }
  return lost;
}

Result<std::vector<FileInfo>> UnusedFiles(const Snapshot& table, Micros retention,
                                          const Context& context) {
  Storage& storage = *table.storage;
  SPILE_ASSIGN(const auto declared, DeclaredRetention(table.metadata));
  const Micros oldest = Now() - std::max(retention, declared.value_or(0));
  SPILE_ASSIGN(std::vector<FileInfo> files, storage.List(""));

  std::set<std::string> needed;
  std::set<std::string> removed;
  const auto need = [&](const DataFile& file) { AddPaths(file, needed); };
  std::ranges::for_each(table.files, need);
  for (const DataFile& file : table.tombstones) {
    AddPaths(file, file.time > oldest / kMillisecond ? needed : removed);
  }
  // Checkpoints forget tombstones sooner than a long retention does, and others may have committed
  // since the snapshot.
  SPILE_ASSIGN(const LogListing log, ListLog(storage));
  int64_t first_retained = table.log.latest;
  for (const auto& [version, time] : log.commit_times) {
    if (time <= oldest && version <= table.log.latest) continue;
    first_retained = std::min(first_retained, version - 1);
    SPILE_TRY(context.Check());
    SPILE_ASSIGN(const Actions commit, ReadCommit(storage, version));
    std::ranges::for_each(commit.adds, need);
    std::ranges::for_each(commit.removes, need);
  }

  SPILE_ASSIGN(auto positions, PositionFilesOf(table, first_retained, log.latest, context));
  needed.merge(positions);

  std::erase_if(files, [&](const FileInfo& file) {
    const bool ours = removed.contains(file.path) ||
                      file.path.starts_with(Format("{}/", kPositionFolder)) ||
                      LooksLikeData(file.path, table.metadata.partition_columns);
    return !ours || file.modified > oldest || needed.contains(file.path);
  });
  return files;
}

}  // namespace spile::delta
