#include "spile/table/state_folder.h"

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "spile/table/pending_erasure.h"

namespace spile {
namespace {

std::shared_ptr<Storage> Folder(const TableJob& job, std::string_view purpose) {
  return LocalStorage(Format("{}/{}/{}", job.state_folder, purpose, job.settings.name.ToString()));
}

}  // namespace

Result<FileLock> LockTable(const TableJob& job, std::string_view activity,
                           const std::optional<TableName>& erasing) {
  const std::string name = job.settings.name.ToString();
  SPILE_ASSIGN(auto lock,
               FileLock::Try(Format("{}/locks/{}.{}", job.state_folder, name, activity)));
  if (!lock) {
    return Fail(ErrorKind::kTryLater, "{0} is locked by another {1}. Try again when that {1} ends",
                name, activity);
  }
  SPILE_TRY(CheckNoErasurePending(job.state_folder, job.settings.name,
                                  erasing.value_or(job.settings.name)));
  return *std::move(lock);
}

Stage LoadStage(const TableJob& job, const Table& table) {
  return {Folder(job, "loads"), table.Staging()};
}

Stage ScratchStage(const TableJob& job, std::string_view purpose) {
  const auto folder = Folder(job, purpose);
  return {folder, folder};
}

Result<std::unique_ptr<sql::Database>> OpenDuckDb(const TableJob& job, int64_t rows,
                                                  int64_t columns) {
  constexpr int64_t kBytesPerColumn = 1'000'000;  // For each thread.
  constexpr int64_t kFewCells = 200'000;
  const int64_t bytes = sql::MemoryLimit(1000 * kBytesPerColumn);
  return sql::Database::Open(
      {.spill_folder = job.state_folder + "/spill",
       .memory_bytes = bytes,
       .threads = static_cast<int>(std::max<int64_t>(bytes / kBytesPerColumn / columns, 1)),
       .shared = rows < kFewCells / columns});
}

Status RemoveDeadSpills(const std::string& state_folder) {
  const auto spills = LocalStorage(state_folder + "/spill");
  SPILE_ASSIGN(const Names folders, spills->Folders(""));
  for (const std::string& folder : folders) {
    // Each process spills into a folder whose name begins with its id.
    const auto process = ParseInteger(Split(folder, '-').front());
    if (process && kill(static_cast<pid_t>(*process), 0) != 0 && errno == ESRCH) {
      SPILE_TRY(spills->Empty(folder));
    }
  }
  return {};
}

}  // namespace spile
