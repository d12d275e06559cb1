#include "spile/app/status/status.h"

#include <algorithm>
#include <map>
#include <set>

#include "spile/app/run/model_runs.h"
#include "spile/app/run/verifications.h"
#include "spile/destination/connection_reuse.h"
#include "spile/strategy/chooser.h"
#include "spile/table/lost_files.h"
#include "spile/table/pending_erasure.h"

namespace spile::app {
namespace {

struct Recent {
  std::optional<PastRun> last;
  std::optional<PastRun> last_ok;
  bool running = false;
  std::optional<PastRun> put_off;  ///< Its very last run, if that had to wait for later.

  /// A run that was put off hides no failure, nor the run that it had to wait for.
  std::optional<PastRun> Shown() const {
    return put_off && !running && (!last || last->status == kOk) ? put_off : last;
  }
};
using RecentByTable = std::map<std::string, Recent, std::less<>>;

Result<RecentByTable> RecentRuns(const std::string& state_folder,
                                 const std::vector<TableName>& tables) {
  RecentByTable recent;
  for (const TableName& table : tables) recent[table.ToString()];
  size_t open = recent.size();
  const auto wanted = [&](std::string_view table) {
    const auto found = recent.find(table);
    return found != recent.end() && !found->second.last_ok;
  };
  SPILE_TRY(ReadHistory(state_folder, wanted, [&](PastRun run) {
    Recent& table = recent[run.table];
    if (run.status == kRunning) table.running = true;
    if (run.status == kLocked && !table.last && !table.put_off) table.put_off = run;
    if (run.status == kRunning || run.status == kLocked) return true;
    if (!table.last) table.last = run;
    if (run.status != kOk) return true;
    table.last_ok = std::move(run);
    return --open > 0;
  }));
  return recent;
}

/// A run that finds nothing new may commit nothing, so the history can have a later time than the
/// table. That time counts only while the table is as the run left it.
std::optional<Micros> AsOf(const TableState& state, const std::optional<PastRun>& last_ok) {
  if (!state.version || !last_ok) return state.read_at;
  if (state.read_at && last_ok->report.version != state.version) return state.read_at;
  return std::max(state.read_at.value_or(0), last_ok->started);
}

Status ReadState(Workspace& workspace, TableStatus& status, const Context& context) {
  if (status.of_model) {
    SPILE_ASSIGN(status.state, ModelState(workspace, status.table, context));
    return {};
  }
  SPILE_ASSIGN(const TableJob job, workspace.LocalJob(status.table));
  status.seeks_deletes = !job.settings.KeepsHistory() && ChooseStrategy(job.settings).deletes !=
                                                             StrategyKind::DeleteDetection::kInRead;
  SPILE_ASSIGN(status.state, ShowPosition(job, context));
  Json verified = LastVerification(job.state_folder, status.table);
  status.differs = verified["agrees"] == false && verified["version"] == Json(status.state.version);
  return {};
}

Status CheckTableFiles(Workspace& workspace, const TableStatus& status, const Context& context) {
  // A run delivers its files only after it has committed.
  if (!status.state.version || status.running) return {};
  SPILE_ASSIGN(const auto destination, workspace.DestinationOf(status.table));
  if (!destination->HoldsFiles()) return {};
  SPILE_ASSIGN(const auto table, destination->Open(status.table, context));
  SPILE_TRY(CheckChildrenKeptUp(*destination, status.table, *table, context));
  return CheckFiles(*destination, status.table, *table, context);
}

void AddProblem(TableStatus& status, std::string_view message, Remedy remedy = Remedy::kNone) {
  status.problems.push_back(
      {.kind = ErrorKind::kData, .message = Redact(message), .remedy = remedy});
}

void FindProblems(TableStatus& status, const Status& read, std::optional<Micros> max_age) {
  status.unreadable = !read && !status.state.version;
  if (!read) {
    AddProblem(status, read.error().message, read.error().remedy);
  } else if (!status.state.version) {
    AddProblem(status, status.of_model ? "never built" : "never copied");
  } else if (max_age && !status.as_of) {
    AddProblem(status, "its age is unknown");
  } else if (max_age && Now() - *status.as_of > *max_age) {
    AddProblem(status, "older than " + FormatDuration(*max_age));
  }
  if (status.state.comparison_overdue) {
    AddProblem(status, "not every row has been compared with the source within `sweep_every`");
  }
  if (const auto& run = status.last_run; run && run->status == kFailed) {
    AddProblem(status, "the last run failed: " + run->error.value_or(""), run->remedy);
  } else if (run && run->status == kLocked) {
    AddProblem(status, "the last run was put off: " + run->error.value_or(""));
  } else if (run && run->status != kOk) {
    AddProblem(status, "the last run was " + run->status);
  }
}

}  // namespace

Result<std::vector<TableStatus>> StatusOfTables(Workspace& workspace, const Names& selectors,
                                                std::optional<Micros> max_age,
                                                const Context& context) {
  SPILE_ASSIGN(const Selection selection, SelectTables(workspace.project(), selectors));
  const std::vector<TableName> tables = selection.All();
  SPILE_ASSIGN(RecentByTable recent, RecentRuns(workspace.project().StateFolder(), tables));
  ModelSessions sessions(workspace, model::Session::Reach::kShapes);
  std::vector<TableStatus> statuses;
  const ConnectionReuse reuse;
  for (const TableName& table : tables) {
    const Recent& runs = recent[table.ToString()];
    TableStatus status{.table = table,
                       .of_model = std::ranges::contains(selection.modelled, table),
                       .last_run = runs.Shown(),
                       .running = runs.running};
    const Status read = ReadState(workspace, status, context).and_then([&] {
      return CheckTableFiles(workspace, status, context);
    });
    SPILE_TRY(context.Check());
    status.as_of = AsOf(status.state, runs.last_ok);
    FindProblems(status, read, max_age);
    if (const Status whole = CheckNoErasurePending(workspace.project().StateFolder(), table);
        !whole) {
      AddProblem(status, whole.error().message);
    }
    if (status.of_model && status.state.version) {
      const auto problems = ProblemsOfBuilt(sessions, table, context);
      SPILE_TRY(context.Check());
      for (const std::string& problem : problems ? *problems : Names{problems.error().message}) {
        AddProblem(status, problem);
      }
    }
    statuses.push_back(std::move(status));
  }
  return statuses;
}

Result<Names> FailedTables(const Workspace& workspace, const Names& selectors) {
  SPILE_ASSIGN(const Selection selection, SelectTables(workspace.project(), selectors));
  SPILE_ASSIGN(RecentByTable recent,
               RecentRuns(workspace.project().StateFolder(), selection.All()));
  Names failed;
  for (const TableName& table : selection.All()) {
    const Recent& runs = recent[table.ToString()];
    if (!runs.last || runs.last->status != kOk || runs.put_off) failed.push_back(table.ToString());
  }
  return failed;
}

Result<std::vector<PastRun>> PastRuns(const Workspace& workspace, const Names& selectors,
                                      size_t limit, bool with_events) {
  SPILE_ASSIGN(const Selection selection, SelectTables(workspace.project(), selectors));
  std::set<std::string, std::less<>> names;
  for (const TableName& table : selection.All()) names.insert(table.ToString());
  std::vector<PastRun> runs;
  SPILE_TRY(ReadHistory(
      workspace.project().StateFolder(),
      [&](std::string_view table) { return selectors.empty() || names.contains(table); },
      [&](PastRun run) {
        runs.push_back(std::move(run));
        return runs.size() < limit;
      },
      with_events ? Lines::kAll : Lines::kRuns));
  return runs;
}

Result<TableName> OneTable(const Workspace& workspace, const std::string& selector) {
  SPILE_ASSIGN(const Selection selection, SelectTables(workspace.project(), {selector}));
  if (selection.modelled.empty()) return workspace.OneTable(selector);
  if (selector.contains('.') && selection.All().size() == 1) return selection.modelled.front();
  return Fail(ErrorKind::kUsage, "name one table, such as {}", selection.modelled[0].ToString());
}

Result<TableState> PositionOf(Workspace& workspace, const TableName& table,
                              const Context& context) {
  if (IsModelTable(workspace.project(), table)) return ModelState(workspace, table, context);
  SPILE_ASSIGN(const TableJob job, workspace.LocalJob(table));
  return ShowPosition(job, context);
}

Result<TableState> MovePosition(Workspace& workspace, const TableName& table,
                                const std::optional<std::string>& value, const Context& context) {
  if (IsModelTable(workspace.project(), table)) {
    return Fail(ErrorKind::kUsage, Remedy::kReload,
                "a model's table has no position to move; build it anew");
  }
  SPILE_ASSIGN(const TableJob job, workspace.Job(table));
  HistoryEntry entry(job.state_folder, table, workspace.served(), /*full=*/false,
                     value ? "position set" : "position reset");
  const Status moved = value ? SetPosition(job, *value, context) : ResetPosition(job, context);
  auto state = moved.and_then([&] { return ShowPosition(job, context); });
  entry.FinishEvent(state.transform([](const TableState& now) { return now.version.value_or(0); }),
                    value ? "to " + Abbreviate(*value) : "", context);
  return state;
}

}  // namespace spile::app
