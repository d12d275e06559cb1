#include "spile/server/kept_tables.h"

#include <algorithm>
#include <set>

#include "spile/app/run/history.h"
#include "spile/worker/child.h"

namespace spile::server {
namespace {

constexpr Micros kTimeToList = 20 * kSecond;

/// The destination to which the project writes a table; empty if it has no such table.
std::string PlaceOf(const worker::ProjectSnapshot& snapshot, const TableName& table) {
  const auto job = snapshot.Job(table.job);
  if (!job || !Contains((*job)->tables, table.ToString())) return "";
  return snapshot.project.DestinationOf(table).value_or("");
}

/// Whether writing `table` also writes `kept`. Some destinations ignore letter case.
bool Overwrites(const TableName& table, const TableName& kept) {
  return EqualsIgnoringCase(table.ToString(), kept.ToString()) ||
         EqualsIgnoringCase(table.ToString() + "_deleted", kept.ToString());
}

}  // namespace

Result<std::vector<KeptTable>> KeptTables(const worker::ProjectSnapshot& snapshot,
                                          const std::stop_token& stop) {
  std::vector<KeptTable> kept;
  const auto add = [&](const worker::ListTask::Message& found) {
    const auto& [destination, table] = found;
    if (PlaceOf(snapshot, table) != destination) kept.push_back({table, destination});
    return Status();
  };
  project::SqlLimits limits = snapshot.settings.query;
  limits.time = kTimeToList;
  const auto check = std::bind_front(worker::CheckLimits, limits, "query_limits");
  const worker::ListTask task{snapshot.project.Destinations()};
  if (RunInChild(snapshot, task, {add, check, stop})) return kept;
  std::set<std::string, std::less<>> written;
  SPILE_TRY(app::ReadHistory(
      snapshot.project.StateFolder(),
      [&](std::string_view table) { return !written.contains(table); },
      [&](const app::PastRun& run) {
        if (run.status == app::kOk) written.insert(run.table);
        return true;
      }));
  for (const std::string& name : written) {
    const TableName table = app::ParseTableName(name);
    if (PlaceOf(snapshot, table).empty()) kept.push_back({table});
  }
  return kept;
}

Status CheckTakesNoneOver(const worker::ProjectSnapshot& before,
                          const worker::ProjectSnapshot& after, const std::string& name,
                          const std::stop_token& stop) {
  SPILE_ASSIGN(const worker::ServedJob* job, after.Job(name));
  std::vector<TableName> added;
  for (const std::string& text : job->tables) {
    const TableName table = app::ParseTableName(text);
    if (PlaceOf(before, table) != PlaceOf(after, table)) added.push_back(table);
  }
  const bool is_new = !before.Job(name);
  if (added.empty() && !is_new) return {};
  SPILE_ASSIGN(const std::vector<KeptTable> all, KeptTables(before, stop));
  Names affected;
  for (const KeptTable& kept : all) {
    const auto overwrites = [&](const TableName& table) {
      const std::string place = PlaceOf(after, table);
      return Overwrites(table, kept.name) && kept.destination.value_or(place) == place;
    };
    if (is_new ? EqualsIgnoringCase(kept.name.job, job->name)
               : std::ranges::any_of(added, overwrites)) {
      AddMissing(affected, Names{kept.name.ToString()});
    }
  }
  if (affected.empty()) return {};
  return Fail(ErrorKind::kData,
              "tables of this name were kept when they left the project, and runs could overwrite "
              "them: {}; choose another name, or take them over",
              Abbreviate(Join(affected, ", ")));
}

}  // namespace spile::server
