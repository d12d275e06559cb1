#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "spile/delta/snapshot.h"

// A tag is a file in its table's folder that lists the data files of one version. It needs no log,
// so it outlasts any cleanup of that, and an erasure can give it other files.

namespace spile::delta {

inline constexpr char kTagFolder[] = "_spile/tags";

struct TagFile {
  std::string name;
  Micros created = 0;
  std::optional<Micros> erased_at;
  std::optional<std::string> position;
  std::string details;  ///< Opaque.
  Snapshot table;       ///< Has the version's number, protocol, metadata and files, but no log.
};

/// Nothing if there is no such tag. Fails if it is damaged.
Result<std::optional<TagFile>> ReadTag(const std::shared_ptr<Storage>& storage,
                                       const std::string& name);

/// All tags of the table in `storage`, by name.
Result<std::vector<TagFile>> ReadTags(const std::shared_ptr<Storage>& storage);

/// Fails with `kConflict` if the name is taken.
Status CreateTag(const TagFile& tag);

Status ReplaceTag(const TagFile& tag);

/// Returns whether there was such a tag.
Result<bool> DeleteTag(Storage& storage, const std::string& name);

/// The data files and deletion vectors that `tags` need.
std::set<std::string> FilesOfTags(const std::vector<TagFile>& tags);

/// The table as it was at `time`, by its writers' clocks. It does not exist if it was created
/// later. Fails with `kData` if the log no longer tells.
Result<Snapshot> LoadAtTime(const Snapshot& table, Micros time, const Context& context);

}  // namespace spile::delta
