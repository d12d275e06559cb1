#include "spile/sync/upkeep.h"

#include <cstdlib>

#include <nlohmann/json.hpp>

#include "spile/core/secret.h"
#include "spile/destination/versioned_table.h"
#include "spile/table/position.h"
#include "spile/table/state_folder.h"

namespace spile {
namespace {

constexpr int kUpkeepFormat = 1;

/// In the table's folder, so that all machines share it, even those that keep no state.
constexpr char kSharedRecordPath[] = "_spile/upkeep.json";

/// When a table's automatic maintenance last began.
struct UpkeepRecord {
  int format = kUpkeepFormat;
  Micros time = 0;
  int64_t version = 0;
  std::string error;

  bool IsDue(int64_t present_version, Micros now) const {
    constexpr int64_t kManyCommits = 50;
    const int64_t commits = std::abs(present_version - version);
    // A table that no longer changes still has files that expire.
    return commits >= kManyCommits || std::abs(now - time) >= (commits > 0 ? kDay : 7 * kDay);
  }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UpkeepRecord, format, time, version, error)

/// Nothing if it is missing, damaged or of a later format. Maintenance then comes a day late.
std::optional<UpkeepRecord> ReadUpkeep(Storage& storage, const std::string& path) try {
  const auto text = storage.Read(path);
  if (!text) return std::nullopt;
  const UpkeepRecord record = nlohmann::json::parse(*text);
  return record.format == kUpkeepFormat ? std::optional(record) : std::nullopt;
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

Status SaveUpkeep(Storage& storage, const std::string& path, const UpkeepRecord& record) {
  return storage.Put(
      path, nlohmann::json(record).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

/// In the state folder. This copy spares most runs from opening the table again.
std::string LocalRecordPath(const TableJob& job) {
  return Format("upkeep/{}.json", job.settings.name.ToString());
}

/// Adds what the maintenance of `table`, one of the job's, must leave alone: its `spare` files and
/// its `pinned` versions.
Result<MaintainOptions> WithAllToKeep(MaintainOptions options, const TableJob& job,
                                      const Table& table) {
  const Stage shared(table.Staging()->Below(kSharedLoadFolder), table.Staging());
  for (const Stage& stage : {LoadStage(job, table), shared}) {
    SPILE_ASSIGN(const auto unfinished, stage.AllParts());
    for (const Part& part : unfinished) options.spare.push_back(part.path);
  }
  if (const VersionedTable* versioned = VersionedTable::Of(table)) {
    SPILE_TRY(versioned->SpareTags(options));
  }
  return options;
}

/// The caller has locked the table.
Result<Maintenance> MaintainFamily(const TableJob& job, const MaintainOptions& options,
                                   const Context& context) {
  Maintenance total;
  std::vector<TableName> names = {job.settings.name, job.settings.name.Deleted()};
  for (size_t i = 0; i < names.size(); ++i) {
    SPILE_ASSIGN(const auto table, job.destination->Open(names[i], context));
    if (!table->version()) continue;
    if (const auto position = Position::FromJson(table->position()); position && *position) {
      for (const auto& [child, columns] : (*position)->children) {
        names.push_back({job.settings.name.job, child});
      }
    }
    SPILE_ASSIGN(const MaintainOptions own, WithAllToKeep(options, job, *table));
    SPILE_ASSIGN(const Maintenance done, table->Maintain(own, context));
    total.files_compacted += done.files_compacted;
    total.files_written += done.files_written;
    total.files_removed += done.files_removed;
    total.bytes_freed += done.bytes_freed;
  }
  return total;
}

/// Maintains the table unless its shared record shows that this is not due, and returns that
/// record. A table without one gets it, and waits for its turn.
Result<UpkeepRecord> MaintainUnlessRecent(const TableJob& job, const UpkeepRecord& now,
                                          const Context& context) {
  SPILE_ASSIGN(const FileLock lock, LockTable(job));
  SPILE_ASSIGN(const auto table, job.destination->Open(job.settings.name, context));
  const auto last = ReadUpkeep(*table->Staging(), kSharedRecordPath);
  if (last && !last->IsDue(now.version, now.time)) return *last;
  // It is saved first, so that work that fails or is killed does not burden every run.
  SPILE_TRY(SaveUpkeep(*table->Staging(), kSharedRecordPath, now));
  if (last) SPILE_TRY(MaintainFamily(job, {.automatic = true}, context));
  return now;
}

}  // namespace

Result<Maintenance> MaintainTable(const TableJob& job, const MaintainOptions& options,
                                  const Context& context) {
  SPILE_ASSIGN(const FileLock lock, LockTable(job));
  SPILE_ASSIGN(const Maintenance done, MaintainFamily(job, options, context));
  // This forgets an earlier failure.
  if (!options.dry_run) SPILE_TRY(LocalStorage(job.state_folder)->Remove(LocalRecordPath(job)));
  return done;
}

void MaintainIfDue(const TableJob& job, int64_t version, const Context& context) {
  if (version == 0 || !job.destination->WantsUpkeep()) return;
  const auto state = LocalStorage(job.state_folder);
  UpkeepRecord now{.time = context.clock->Now(), .version = version};
  const auto last = ReadUpkeep(*state, LocalRecordPath(job));
  if (last && !last->IsDue(version, now.time)) return;
  const auto record = MaintainUnlessRecent(job, now, context);
  if (!record) {
    const Error& error = record.error();
    if (error.kind == ErrorKind::kTryLater || error.kind == ErrorKind::kInterrupted) return;
    now.error = Redact(
        Format("automatic maintenance failed, and a later run tries again: {}", error.message));
    context.progress->Note("the run is complete, but " + now.error);
  }
  // Without this copy, the next run reads the shared record.
  std::ignore = SaveUpkeep(*state, LocalRecordPath(job), record.value_or(now));
}

Names UpkeepAdvice(const TableJob& job, const Table& table, const Context& context) {
  Names advice = table.Advice(context).value_or(Names());
  if (!job.destination->WantsUpkeep()) return advice;
  const auto last = ReadUpkeep(*LocalStorage(job.state_folder), LocalRecordPath(job));
  if (last && !last->error.empty()) advice.push_back(last->error);
  return advice;
}

}  // namespace spile
