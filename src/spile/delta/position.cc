#include "spile/delta/position.h"

#include <algorithm>
#include <random>

#include <arrow/util/crc32.h>
#include <nlohmann/json.hpp>

namespace spile::delta {
namespace {

constexpr char kPositionApplication[] = "spile.position";
constexpr char kPositionProperty[] = "spile.position";
constexpr int kPositionFileFormat = 1;

/// A fingerprint of a version's files, which identifies the version after the log is cleaned.
struct FileSummary {
  uint64_t paths = 0;  ///< The sum of their checksums, so in any order.
  int64_t rows = 0;
  int64_t newest = 0;

  void Add(const DataFile& file) {
    const std::string identity = file.Identity();
    paths += arrow::internal::crc32(0, identity.data(), identity.size());
    rows += file.rows;
    newest = std::max(newest, file.time);
  }
};

FileSummary SummaryAfter(const Snapshot& table, const Actions& actions = {}) {
  FileSummary summary;
  for (const DataFile& file : FilesExcept(table.files, actions.removes)) summary.Add(file);
  for (const DataFile& file : actions.adds) summary.Add(file);
  return summary;
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileSummary, paths, rows, newest)

struct PositionFile {
  std::string position;
  FileSummary files;

  std::string ToJson() const {
    nlohmann::json json = files;
    json.update({{"format", kPositionFileFormat}, {"position", position}});
    return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
};

/// Nothing if it is missing or damaged.
Result<std::optional<PositionFile>> ReadPositionFile(Storage& storage,
                                                     const std::string& path) try {
  const auto text = storage.Read(path);
  if (!text && text.error().kind == ErrorKind::kNotFound) return std::nullopt;
  SPILE_TRY(text);
  const auto json = nlohmann::json::parse(*text);
  if (json.at("format") != kPositionFileFormat) {
    return Fail(ErrorKind::kRefused, "a later version of spile wrote {}; upgrade",
                storage.Locate(path));
  }
  return PositionFile{json.at("position"), json};
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

std::string PositionFilePath(int64_t number) {
  return Format("{}/{}.json", kPositionFolder, number);
}

std::string Parameter(const CommitInfo& info, const std::string& name) {
  const auto found = info.parameters.find(name);
  return found == info.parameters.end() ? "" : found->second.value_or("");
}

bool ReplacesAllRows(const CommitInfo& info) {
  const std::string predicate = Parameter(info, "predicate");
  const bool unconditional = predicate.empty() || predicate == "[]" || predicate == R"(["true"])";
  return EqualsIgnoringCase(Parameter(info, "mode"), "overwrite") ||
         info.operation.contains("REPLACE TABLE") || info.operation == "TRUNCATE" ||
         (info.operation == "DELETE" && unconditional);
}

/// The result of walking the log back from a version to spile's last commit.
struct LogWalk {
  enum class End { kOurs, kCreation, kCleanedLog };

  End end = End::kCreation;
  int64_t version = -1;  ///< Where it ends.
  std::string position_file;
  bool overwritten = false;
  bool restored = false;
  bool edited = false;
  bool foreign = false;  ///< Whether it passed another program's commit.
};

bool KeepsRows(const CommitInfo& info) {
  return info.operation == "OPTIMIZE" || info.operation.starts_with("VACUUM") ||
         info.operation.ends_with(kSetProperties);
}

Result<LogWalk> FollowLog(Storage& storage, int64_t version) {
  LogWalk walk{.version = version};
  while (walk.version >= 0) {
    const auto commit = ReadCommit(storage, walk.version);
    if (!commit && commit.error().kind == ErrorKind::kNotFound) {
      walk.end = LogWalk::End::kCleanedLog;
      break;
    }
    SPILE_TRY(commit);
    if (FindTxn(commit->txns, kApplication) != nullptr) {
      walk.end = LogWalk::End::kOurs;
      walk.position_file = PointedTo(commit->txns);
      break;
    }
    const CommitInfo info = commit->info.value_or(CommitInfo{.ours = false});
    const bool maintains =
        info.ours && (info.operation == "OPTIMIZE" || info.operation == kSetProperties);
    --walk.version;
    if (maintains) continue;
    walk.foreign = true;
    walk.overwritten = walk.overwritten || ReplacesAllRows(info);
    walk.edited = walk.edited || !KeepsRows(info);
    if (info.operation != "RESTORE") continue;
    walk.restored = true;
    // Skip the commits that the restore undid. If it names only a time, they are unknown.
    const auto target = ParseInteger(Parameter(info, "version"));
    if (!target) walk.end = LogWalk::End::kCleanedLog;
    if (!target) break;
    walk.version = std::min(walk.version, *target);
  }
  return walk;
}

/// Decides from the files whether the latest position is still valid, when the log cannot tell.
void CompareFiles(const FileSummary& then, const FileSummary& now, bool restored,
                  StoredPosition& position) {
  if (now.paths == then.paths) return;
  position.edited = true;
  // A compaction writes new files, and keeps the number of rows.
  if (restored || now.rows != then.rows || now.newest <= then.newest) {
    position.overwritten = true;
    position.warning =
        "another program has restored or changed the table, and the log does not show which "
        "position is valid";
  } else {
    position.warning =
        "another program has rewritten files and cleaned the log; if it also restored an old "
        "version, use `spile verify --repair`";
  }
}

bool HasTraceOfSpile(const Snapshot& table) {
  return FindTxn(table.txns, kApplication) != nullptr ||
         table.metadata.Property(kPositionProperty) || table.metadata.Property(kKeyProperty);
}

}  // namespace

std::string PointedTo(const std::vector<Txn>& txns) {
  const Txn* last = FindTxn(txns, kApplication);
  const Txn* pointer = FindTxn(txns, kPositionApplication);
  const bool together = last != nullptr && pointer != nullptr && last->time == pointer->time;
  return together ? PositionFilePath(pointer->version) : "";
}

Result<StoredPosition> ReadPosition(const Snapshot& table) {
  if (!HasTraceOfSpile(table)) return StoredPosition();
  SPILE_ASSIGN(const LogWalk walk, FollowLog(*table.storage, table.log.latest));
  const auto property = table.metadata.Property(kPositionProperty);
  const bool cleaned = walk.end == LogWalk::End::kCleanedLog;
  // A copy of a table has its properties, but not its commits.
  StoredPosition position{.path = cleaned ? PointedTo(table.txns) : walk.position_file,
                          .version = walk.end == LogWalk::End::kOurs ? walk.version : -1,
                          .ours = walk.end != LogWalk::End::kCreation || !walk.restored,
                          .latest = !cleaned && !walk.foreign,
                          .overwritten = walk.overwritten,
                          .edited = walk.edited};
  if (position.path.empty()) {
    position.text = property;
    position.overwritten = position.overwritten && property;
    return position;
  }
  SPILE_ASSIGN(const auto file, ReadPositionFile(*table.storage, position.path));
  position.text = file ? file->position : "";
  if (file && cleaned) CompareFiles(file->files, SummaryAfter(table), walk.restored, position);
  return position;
}

void SetPositionProperty(const std::optional<std::string>& position, Metadata& metadata) {
  metadata.properties.erase(kPositionProperty);
  // Spark drops the old `txn` actions of such a table.
  if (position && metadata.Property("delta.setTransactionRetentionDuration")) {
    metadata.properties[kPositionProperty] = position;
  }
}

Result<int64_t> CommitWithPosition(const Snapshot& table, Actions actions,
                                   const std::optional<std::string>& position,
                                   const Context& context) {
  // The times of the two actions tell whether they came together, so no two commits share one.
  const Txn* last = FindTxn(table.txns, kApplication);
  const int64_t time = actions.info->time + (last != nullptr && last->time == actions.info->time);
  actions.txns.push_back({kApplication, table.log.latest + 1, time});
  const Metadata& metadata = actions.metadata ? *actions.metadata : table.metadata;
  if (!position || metadata.Property(kPositionProperty)) {
    return CommitChange(table, std::move(actions), context);
  }

  // Drawn at random, so that racing writers never share a file.
  std::random_device device;
  const int64_t number = std::uniform_int_distribution<int64_t>()(device);
  const std::string path = PositionFilePath(number);
  SPILE_TRY(
      table.storage->Put(path, PositionFile{*position, SummaryAfter(table, actions)}.ToJson()));
  actions.txns.push_back({kPositionApplication, number, time});
  auto version = CommitChange(table, std::move(actions), context);
  if (!version && version.error().kind != ErrorKind::kOutcomeUnknown) {
    std::ignore = table.storage->Remove(path);
  }
  return version;
}

Status RenewPosition(const Snapshot& table, const std::string& path, const std::string& position) {
  return table.storage->Put(path, PositionFile{position, SummaryAfter(table)}.ToJson());
}

Result<std::set<std::string>> PositionFilesOf(const Snapshot& table, int64_t first, int64_t last,
                                              const Context& context) {
  std::set<std::string> paths = {PointedTo(table.txns)};
  for (int64_t version = first; version <= last; ++version) {
    SPILE_TRY(context.Check());
    SPILE_ASSIGN(const LogWalk walk, FollowLog(*table.storage, version));
    paths.insert(walk.position_file);
  }
  return paths;
}

}  // namespace spile::delta
