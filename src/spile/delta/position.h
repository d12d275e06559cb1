#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "spile/delta/snapshot.h"

namespace spile::delta {

// A table's position is kept in a position file. A `txn` in the commit of its rows points to it.
// A table property would need a `metaData` action, which fails other engines' transactions.

inline constexpr char kPositionFolder[] = "_spile/positions";

/// The position of a table's latest version, and how far it can be trusted.
struct StoredPosition {
  std::optional<std::string> text;  ///< Empty if its file is lost.
  std::string path;                 ///< Of its file, if it has one.
  int64_t version = -1;             ///< Of its commit, if the log has that.
  bool ours = false;                ///< Whether spile has committed to the table.
  bool latest = false;              ///< Whether only spile's maintenance was committed after it.
  bool overwritten = false;         ///< Whether another program may have replaced the rows since.
  bool edited = false;              ///< Whether it may have changed any of them.
  std::string warning;              ///< What the log cannot tell, for the user.
};

/// Follows restores: a restored table has the position of the version that came back.
Result<StoredPosition> ReadPosition(const Snapshot& table);

/// Stores the position as a table property if the table needs that, and otherwise removes it.
void SetPositionProperty(const std::optional<std::string>& position, Metadata& metadata);

/// `CommitChange`, with the position file and `txn` actions that go with `position`.
Result<int64_t> CommitWithPosition(const Snapshot& table, Actions actions,
                                   const std::optional<std::string>& position,
                                   const Context& context);

/// Replaces the position file `path` of the table's latest version.
Status RenewPosition(const Snapshot& table, const std::string& path, const std::string& position);

/// The position file of spile's last commit among `txns`; empty if that commit has none.
std::string PointedTo(const std::vector<Txn>& txns);

/// The position files that versions from `first` to `last` point to.
Result<std::set<std::string>> PositionFilesOf(const Snapshot& table, int64_t first, int64_t last,
                                              const Context& context);

}  // namespace spile::delta
