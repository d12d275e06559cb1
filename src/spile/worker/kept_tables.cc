#include "spile/worker/kept_tables.h"

#include <algorithm>
#include <set>

#include "spile/app/run/history.h"

namespace spile::server {
namespace {

constexpr Micros kTimeToList = 20 * kSecond;

/// The destination to which the project writes a table; empty if it has no such table.
std::string PlaceOf(const app::Edition& edition, const TableName& table) {
  const auto job = edition.Job(table.job);
  if (!job || !Contains((*job)->tables, table.ToString())) return "";
  return edition.project.DestinationOf(table).value_or("");
}

/// Whether writing `table` also writes `kept`. Some destinations ignore letter case.
bool Overwrites(const TableName& table, const TableName& kept) {
  return EqualsIgnoringCase(table.ToString(), kept.ToString()) ||
         EqualsIgnoringCase(table.ToString() + "_deleted", kept.ToString());
}

}  // namespace

Status ListTables(app::Workspace& workspace, app::Parent& parent, const std::stop_token& stop) {
  Status all;
  for (const std::string& place : workspace.project().Destinations()) {
    const auto tables = workspace.OpenDestination(place).and_then(
        [&](const auto& destination) { return destination->List({stop}); });
    if (!tables) all = std::unexpected(tables.error());
    for (const TableName& table : tables.value_or(std::vector<TableName>())) {
      parent.Tell({"table", place, table.job, table.table});
    }
  }
  return all;
}

Result<std::vector<KeptTable>> KeptTables(const app::Edition& edition,
                                          const std::stop_token& stop) {
  std::vector<KeptTable> kept;
  const auto hear = [&](const app::Frame& frame) {
    const TableName table{frame[2], frame[3]};
    if (PlaceOf(edition, table) != frame[1]) kept.push_back({table, frame[1]});
    return Status();
  };
  const auto watch = [&, began = Ticks()](int64_t bytes) {
    project::SqlLimits limits = edition.settings.query;
    limits.time = kTimeToList;
    return app::CheckLimits(limits, "query_limits", Ticks() - began, bytes);
  };
  if (app::RunInChild(edition, {kListOrder}, {hear, watch, stop})) return kept;
  std::set<std::string, std::less<>> written;
  SPILE_TRY(app::ReadHistory(
      edition.project.StateFolder(),
      [&](std::string_view table) { return !written.contains(table); },
      [&](const app::PastRun& run) {
        if (run.status == app::kOk) written.insert(run.table);
        return true;
      }));
  for (const std::string& name : written) {
    const TableName table = app::ParseTableName(name);
    if (PlaceOf(edition, table).empty()) kept.push_back({table});
  }
  return kept;
}

Status CheckTakesNoneOver(const app::Edition& before, const app::Edition& after,
                          const std::string& name, const std::stop_token& stop) {
  SPILE_ASSIGN(const app::ServedJob* job, after.Job(name));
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
