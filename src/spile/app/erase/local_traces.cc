#include "spile/app/erase/local_traces.h"

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "spile/app/run/history.h"
#include "spile/limits/file_lock.h"
#include "spile/storage/storage.h"

namespace spile::app {
namespace {

Status EmptyFolder(Storage& state, const std::string& folder) {
  SPILE_ASSIGN(const std::vector<FileInfo> files, state.List(folder));
  for (const FileInfo& file : files) SPILE_TRY(state.Remove(file.path));
  return {};
}

/// Each process spills into a folder whose name begins with its id.
Status RemoveDeadSpills(Storage& state) {
  SPILE_ASSIGN(const Names folders, state.Folders("spill"));
  for (const std::string& folder : folders) {
    const auto process = ParseInteger(Split(folder, '-').front());
    if (process && kill(static_cast<pid_t>(*process), 0) != 0 && errno == ESRCH) {
      SPILE_TRY(EmptyFolder(state, "spill/" + folder));
    }
  }
  return {};
}

Result<Names> RemoveAlerts(Storage& state, const Names& tables) {
  constexpr char kLock[] = "serve/lock";
  constexpr char kAlerts[] = "serve/alerts.jsonl";
  if (!state.Stat(kLock)) return Names();
  SPILE_ASSIGN(const auto no_server, FileLock::Try(state.Locate(kLock)));
  if (!no_server) {
    return Names{"the running server's recent errors and unsent alerts; stop it, and erase again"};
  }
  const auto text = state.Read(kAlerts);
  if (!text && text.error().kind == ErrorKind::kNotFound) return Names();
  SPILE_TRY(text);
  Names lines = Split(*text, '\n');
  std::erase_if(lines, [&](const std::string& line) {
    return line.contains(R"("letter": )") &&
           std::ranges::any_of(tables, [&](const auto& table) { return line.contains(table); });
  });
  SPILE_TRY(state.Put(kAlerts, Join(lines, "\n")));
  return Names();
}

}  // namespace

Result<Names> RemoveLocalTraces(const std::string& state_folder, const Names& tables) {
  const auto state = LocalStorage(state_folder);
  // Whatever is kept for a table lies in `PURPOSE/JOB.TABLE`.
  SPILE_ASSIGN(const Names purposes, state->Folders(""));
  for (const std::string& purpose : purposes) {
    for (const std::string& table : tables) SPILE_TRY(EmptyFolder(*state, purpose + "/" + table));
  }
  SPILE_TRY(RemoveDeadSpills(*state));
  SPILE_TRY(ForgetErrors(state_folder, tables));
  return RemoveAlerts(*state, tables);
}

}  // namespace spile::app
