#include "spile/delta/vacuum.h"

#include <algorithm>
#include <set>

#include "spile/delta/deletion_vector.h"

namespace spile::delta {
namespace {

bool IsHidden(const std::string& path) {
  return std::ranges::any_of(Split(path, '/'), [](const std::string& name) {
    return name.starts_with('_') || name.starts_with('.');
  });
}

}  // namespace

Result<std::vector<FileInfo>> UnusedFiles(const Snapshot& table, Micros retention,
                                          const Context& context) {
  Storage& storage = *table.storage;
  SPILE_ASSIGN(const auto declared, DeclaredRetention(table.metadata));
  const Micros oldest = Now() - std::max(retention, declared.value_or(0));
  SPILE_ASSIGN(std::vector<FileInfo> files, storage.List(""));

  std::set<std::string> needed;
  const auto need = [&](const DataFile& file) {
    needed.insert(file.Path());
    if (const auto vector = DeletionVectorPath(file)) needed.insert(*vector);
  };
  std::ranges::for_each(table.files, need);
  for (const DataFile& file : table.tombstones) {
    if (file.time > oldest / kMillisecond) need(file);
  }
  // Checkpoints forget tombstones sooner than a long retention does, and others may have committed
  // since the snapshot.
  SPILE_ASSIGN(const LogListing log, ListLog(storage));
  for (const auto& [version, time] : log.commit_times) {
    if (time <= oldest && version <= table.log.latest) continue;
    SPILE_TRY(context.Check());
    SPILE_ASSIGN(const Actions commit, ReadCommit(storage, version));
    std::ranges::for_each(commit.adds, need);
    std::ranges::for_each(commit.removes, need);
  }

  // A folder with a log of its own is another table.
  Names others;
  for (const FileInfo& file : files) {
    const size_t at = file.path.find(Format("/{}/", kLogFolder));
    if (at != std::string::npos) AddMissing(others, Names{file.path.substr(0, at + 1)});
  }
  std::erase_if(files, [&](const FileInfo& file) {
    return file.modified > oldest || needed.contains(file.path) || IsHidden(file.path) ||
           std::ranges::any_of(others,
                               [&](const auto& other) { return file.path.starts_with(other); });
  });
  return files;
}

}  // namespace spile::delta
