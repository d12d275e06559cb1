#include "spile/delta/log.h"

#include <algorithm>
#include <set>

namespace spile::delta {
namespace {

constexpr int kPutAttempts = 3;

bool Conflicts(const Actions& ours, const Actions& winner) {
  if (winner.protocol || winner.metadata || FindTxn(winner.txns, kApplication) != nullptr)
    return true;
  std::set<std::string> removed;
  for (const DataFile& file : ours.removes) removed.insert(file.Path());
  return std::ranges::any_of(winner.adds, &DataFile::data_change) ||
         std::ranges::any_of(winner.removes, [&](const DataFile& file) {
           return file.data_change || removed.contains(file.Path());
         });
}

/// Tries to create a commit. Returns nothing if that worked, or else the commit that came first.
Result<std::optional<Actions>> TryCommit(Storage& storage, int64_t version, const std::string& text,
                                         const std::string& id) {
  std::optional<Error> doubt;  // Once a write may have landed, only reading the commit settles it.
  for (int attempt = 0; attempt < kPutAttempts; ++attempt) {
    const Status put = storage.PutIfAbsent(LogPath(version), text);
    if (put) return std::nullopt;
    const ErrorKind kind = put.error().kind;
    if (kind == ErrorKind::kOutcomeUnknown) doubt = put.error();
    if (!doubt && kind != ErrorKind::kConflict) return std::unexpected(put.error());
    auto found = ReadCommit(storage, version);
    if (found && found->info && found->info->id == id) return std::nullopt;
    if (found) return *std::move(found);
    // A store that retries by itself reports our own commit as a conflict.
    if (!doubt) doubt = found.error();
  }
  return Fail(ErrorKind::kOutcomeUnknown,
              "version {} may or may not have been committed; the next run will see which: {}",
              version, doubt->message);
}

}  // namespace

std::string LogPath(int64_t version, std::string_view suffix) {
  return Format("{}/{:020}.{}", kLogFolder, version, suffix);
}

Result<LogListing> ListLog(Storage& storage) {
  SPILE_ASSIGN(const std::vector<FileInfo> files, storage.List(kLogFolder));
  LogListing log;
  std::map<std::pair<int64_t, int64_t>, Names> checkpoints;  // By version and number of parts.
  for (const FileInfo& file : files) {
    const Names words = Split(file.path.substr(file.path.find('/') + 1), '.');
    const auto version = words.size() > 1 ? ParseInteger(words[0]) : std::nullopt;
    if (!version || words[0].size() != 20) continue;
    if (words.size() == 2 && words[1] == "json") {
      log.commit_times[*version] = file.modified;
      log.latest = std::max(log.latest, *version);
    } else if (words[1] == "checkpoint" && words.size() == 4) {
      log.v2_checkpoint = log.v2_checkpoint || words[2].size() == RandomUuid().size();
    } else if (words[1] == "checkpoint" && words.back() == "parquet") {
      const int64_t parts = words.size() == 5 ? ParseInteger(words[3]).value_or(0) : 1;
      checkpoints[{*version, parts}].push_back(file.path);
    }
  }
  for (auto& [key, paths] : checkpoints) {
    if (std::ssize(paths) != key.second) continue;
    log.checkpoints[key.first] = std::move(paths);
    log.latest = std::max(log.latest, key.first);
  }
  return log;
}

Result<Actions> ReadCommit(Storage& storage, int64_t version) {
  SPILE_ASSIGN(const std::string text, storage.Read(LogPath(version)));
  auto actions = ParseCommit(text);
  if (!actions)
    return WithContext("cannot read " + storage.Locate(LogPath(version)), actions.error());
  return actions;
}

Result<int64_t> WriteCommit(Storage& storage, int64_t base, const Actions& actions,
                            const Context& context) {
  SPILE_ASSIGN(const std::string text, FormatCommit(actions));
  for (int64_t version = base + 1;; ++version) {
    SPILE_TRY(context.Check());
    SPILE_ASSIGN(const auto winner, TryCommit(storage, version, text, actions.info->id));
    if (!winner) return version;
    if (Conflicts(actions, *winner)) {
      return Fail(ErrorKind::kConflict,
                  "another writer changed {} first, in version {} ({}); nothing was committed, so "
                  "run again",
                  storage.Locate(""), version,
                  winner->info ? Abbreviate(winner->info->operation) : "an unnamed operation");
    }
  }
}

const Txn* FindTxn(const std::vector<Txn>& txns, std::string_view application) {
  const auto found = std::ranges::find(txns, application, &Txn::application);
  return found == txns.end() ? nullptr : &*found;
}

}  // namespace spile::delta
