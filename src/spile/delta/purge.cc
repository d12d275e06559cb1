#include "spile/delta/purge.h"

#include <algorithm>
#include <set>

#include <unistd.h>

#include "spile/delta/position.h"
#include "spile/delta/repack.h"
#include "spile/delta/tags.h"
#include "spile/stage/stage.h"
#include "spile/storage/remote_storage.h"

namespace spile::delta {
namespace {

/// Whether a file in a table's folder is of a kind that holds values: rows, bounds or positions.
bool MayHoldValues(const std::string& path) {
  if (path == Format("{}/_last_checkpoint", kLogFolder)) return false;
  const auto lies_in = [&](const std::string& folder) { return path.starts_with(folder + "/"); };
  const auto ends_in = [&](const std::string& ending) { return path.ends_with(ending); };
  return std::ranges::any_of(Names{kLogFolder, kPositionFolder, kSharedLoadFolder}, lies_in) ||
         std::ranges::any_of(Names{".parquet", ".bin", ".crc", ".tmp"}, ends_in);
}

/// Commits a version that needs no older one: it has the position, and no file of it hides rows.
Status CommitFreshVersion(Snapshot table, const Context& context) {
  SPILE_ASSIGN(const StoredPosition position, ReadPosition(table));
  NewFiles target(table.storage, table.columns, table.metadata);
  SPILE_ASSIGN(Actions actions, RewriteWithoutHiddenRows(table, target, context));
  actions.info = NewCommitInfo("OPTIMIZE", {{"purge", "true"}});
  target.KeepAll();  // If the commit fails, the next purge removes them.

  // The usual checkpoint would have tombstones, whose paths may hold partition values.
  table.checkpoint = table.log.latest;
  table.log.checkpoints.clear();
  // Committing the position again would vouch for rows that another program has changed.
  const bool trusted = !position.edited && !position.overwritten && position.text != "";
  SPILE_TRY(trusted ? CommitWithPosition(table, actions, position.text, context)
                    : CommitChange(table, actions, context));
  return {};
}

Status CheckpointWithoutTombstones(Snapshot table) {
  for (DataFile& file : table.files) file.data_change = false;
  return WriteCheckpoint(*table.storage, table.log.latest,
                         {.protocol = std::move(table.protocol),
                          .metadata = std::move(table.metadata),
                          .txns = std::move(table.txns),
                          .domains = std::move(table.domains),
                          .adds = std::move(table.files)});
}

/// Makes the table's past dispensable, and returns the older files that it still needs.
Result<std::set<std::string>> CutOffPast(const Snapshot& old, const Context& context) {
  SPILE_TRY(CommitFreshVersion(old, context));
  SPILE_ASSIGN(const Snapshot table, LoadSnapshot(old.storage, context));
  SPILE_TRY(CheckpointWithoutTombstones(table));
  SPILE_ASSIGN(auto needed, PositionFilesOf(table, 0, -1, context));
  for (const DataFile& file : table.files) needed.insert(file.Path());
  SPILE_ASSIGN(const std::vector<TagFile> tags, ReadTags(table.storage));
  needed.merge(FilesOfTags(tags));
  return needed;
}

/// The name of a partition's folder holds a value.
Status RemoveEmptyPartitions(Storage& storage, const std::string& below) {
  SPILE_ASSIGN(const Names folders, storage.Folders(below));
  for (const std::string& folder : folders) {
    if (!folder.contains('=')) continue;
    const std::string path = below.empty() ? folder : Format("{}/{}", below, folder);
    SPILE_TRY(RemoveEmptyPartitions(storage, path));
    rmdir(storage.Locate(path).c_str());  // It leaves a folder that has files, and a link.
  }
  return {};
}

}  // namespace

Result<Actions> RewriteWithoutHiddenRows(const Snapshot& table, NewFiles& target,
                                         const Context& context) {
  std::vector<Group> groups;
  for (size_t i = 0; i < table.files.size(); ++i) {
    if (table.files[i].deletions) groups.push_back({i});
  }
  return Repack(table, groups, target, context);
}

Status Purge(const std::shared_ptr<Storage>& storage, const Context& context) {
  // The listing comes first, so that it has no file of a writer that follows the new version.
  SPILE_ASSIGN(const std::vector<FileInfo> files, storage->List(""));
  SPILE_ASSIGN(const Snapshot table, LoadSnapshot(storage, context));
  std::set<std::string> needed;
  if (table.exists()) {
    SPILE_ASSIGN(needed, CutOffPast(table, context));
  }
  Names unneeded;
  for (const FileInfo& file : files) {
    if (MayHoldValues(file.path) && !needed.contains(file.path)) unneeded.push_back(file.path);
  }
  if (RemoteStorage* remote = RemoteStorage::Of(*storage)) remote->EmptyCache(unneeded);
  // The log goes first, from its start, so that every version that remains can be read.
  std::ranges::stable_partition(
      unneeded, [](const std::string& path) { return path.starts_with(kLogFolder); });
  for (const std::string& path : unneeded) {
    SPILE_TRY(context.Check());
    SPILE_TRY(storage->Remove(path));
  }
  return RemoteStorage::Of(*storage) == nullptr ? RemoveEmptyPartitions(*storage, "") : Status();
}

}  // namespace spile::delta
