#include "spile/app/run/local_traces.h"

#include <algorithm>
#include <ranges>

#include "spile/app/run/history.h"
#include "spile/limits/file_lock.h"
#include "spile/table/state_folder.h"

namespace spile::app {
namespace {

bool NamesAny(std::string_view text, const Names& tables) {
  return std::ranges::any_of(tables, [&](const auto& table) { return text.contains(table); });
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
    return line.contains(R"("letter": )") && NamesAny(line, tables);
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
    for (const std::string& table : tables) SPILE_TRY(state->Empty(purpose + "/" + table));
  }
  SPILE_TRY(RemoveDeadSpills(state_folder));
  SPILE_TRY(ForgetErrors(state_folder, tables));
  SPILE_TRY(state->Empty("serve/runs"));
  return RemoveAlerts(*state, tables);
}

Status ForgetUnmaskedMessages(const TableJob& job, const std::vector<TableName>& models) {
  const auto state = LocalStorage(job.state_folder);
  const std::string name = job.settings.name.ToString();
  const std::string record = Format("masks/{}.v1", name);
  const std::string masked =
      Join(std::ranges::to<Names>(std::views::keys(job.settings.mask.columns)), "\n");
  if (state->Read(record).value_or("") == masked) return {};
  Names tables = {name};
  for (const TableName& model : models) tables.push_back(model.ToString());
  SPILE_TRY(ForgetErrors(job.state_folder, tables));
  SPILE_ASSIGN(const auto runs, state->List("serve/runs"));
  for (const FileInfo& run : runs) {
    if (NamesAny(state->Read(run.path).value_or(""), tables)) SPILE_TRY(state->Remove(run.path));
  }
  SPILE_TRY(RemoveAlerts(*state, tables));
  return state->Put(record, masked);
}

}  // namespace spile::app
