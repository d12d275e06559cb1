#pragma once

#include <map>
#include <mutex>
#include <string>

#include "spile/delta/scan.h"
#include "spile/stage/key_search.h"

namespace spile::delta {

/// Finds the files of one table that hold some keys. It remembers its answers, since the tables of
/// a model follow the same changes. Threads may share it.
class FileSearch {
 public:
  /// As `FilesThatMayHold`, but on this machine it also searches the files' rows. `keys` may have
  /// integers for a text column that spells them.
  Result<DataFiles> FilesThatHold(const Snapshot& table, DataFiles files, const Names& key,
                                  const std::string& keys, sql::Database& database,
                                  const Context& context);

 private:
  struct Answers {
    int askers = 0;
    std::map<std::string, bool> holds_key;  ///< By the file's path.
  };

  Result<DataFiles> Sift(const Snapshot& table, DataFiles files, const Columns& key,
                         const KeySearch& search, const Context& context);

  std::mutex mutex_;
  std::map<std::string, Answers> answers_;  ///< By the search's fingerprint.
};

}  // namespace spile::delta
