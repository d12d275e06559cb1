#include "spile/table/state_folder.h"

#include <algorithm>

#include "spile/core/parallel.h"

namespace spile {
namespace {

std::shared_ptr<Storage> Folder(const TableJob& job, std::string_view purpose) {
  return LocalStorage(Format("{}/{}/{}", job.state_folder, purpose, job.settings.name.ToString()));
}

}  // namespace

Result<FileLock> LockTable(const TableJob& job, std::string_view activity) {
  const std::string name = job.settings.name.ToString();
  SPILE_ASSIGN(auto lock,
               FileLock::Try(Format("{}/locks/{}.{}", job.state_folder, name, activity)));
  if (lock) return *std::move(lock);
  return Fail(ErrorKind::kTryLater, "{0} is locked by another {1}. Try again when that {1} ends",
              name, activity);
}

Stage LoadStage(const TableJob& job, const Table& table) {
  return {Folder(job, "loads"), table.Staging()};
}

Stage ScratchStage(const TableJob& job, std::string_view purpose) {
  const auto folder = Folder(job, purpose);
  return {folder, folder};
}

Result<std::unique_ptr<sql::Database>> OpenDuckDb(const TableJob& job, size_t columns) {
  constexpr size_t kColumnsAtOnce = 1000;
  const size_t threads = std::clamp<size_t>(kColumnsAtOnce / columns, 1, ProcessorCount());
  return sql::Database::Open({.spill_folder = job.state_folder + "/spill",
                              .memory_limit = "1GB",
                              .threads = static_cast<int>(threads)});
}

}  // namespace spile
