#include "spile/copy/table_state.h"

#include <algorithm>

#include "spile/copy/read_plan.h"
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
  if (!lock)
    return Fail(ErrorKind::kTryLater, "another {} has {}; try again when it ends", activity, name);
  return *std::move(lock);
}

Stage LoadStage(const TableJob& job, const Table& table) {
  return {Folder(job, "loads"), table.Staging()};
}

Stage ScratchStage(const TableJob& job, std::string_view purpose) {
  const auto folder = Folder(job, purpose);
  return {folder, folder};
}

Status AbandonLoad(const TableJob& job, const Table& table) {
  const Stage stage = LoadStage(job, table);
  SPILE_ASSIGN(const auto plan, SavedPlan(stage));
  // After any commit the parts may be the table's own, so they are left to vacuum.
  return plan && plan->table_version == table.version() ? stage.Discard() : stage.Forget();
}

Result<std::unique_ptr<sql::Database>> OpenWorkspace(const TableJob& job, size_t columns) {
  constexpr size_t kColumnsAtOnce = 1000;
  const size_t threads = std::clamp<size_t>(kColumnsAtOnce / columns, 1, ProcessorCount());
  return sql::Database::Open({.spill_folder = job.state_folder + "/spill",
                              .memory_limit = "1GB",
                              .threads = static_cast<int>(threads)});
}

}  // namespace spile
