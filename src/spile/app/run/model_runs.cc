#include "spile/app/run/model_runs.h"

#include <algorithm>
#include <map>

#include "spile/app/diagnosis.h"
#include "spile/app/run/build_steps.h"
#include "spile/app/run/history.h"
#include "spile/commit/history_table.h"
#include "spile/core/allocator.h"
#include "spile/core/parallel.h"
#include "spile/limits/memory.h"
#include "spile/model/build.h"
#include "spile/model/dependencies.h"
#include "spile/model/turn.h"
#include "spile/project/model_reader.h"
#include "spile/sync/upkeep.h"
#include "spile/table/state_folder.h"

namespace spile::app {
namespace {

template <typename T>
const Result<T>* OutcomeOf(const Outcomes<T>& outcomes, const std::string& name) {
  const auto found = std::ranges::find(
      outcomes, name, [](const Outcome<T>& outcome) { return outcome.table.ToString(); });
  return found == outcomes.end() ? nullptr : &found->result;
}

template <typename T>
Status CheckNeeds(const BuildStep& step, const Outcomes<T>& outcomes) {
  if (step.circular) {
    return Fail(ErrorKind::kData,
                "not built, because it needs itself through sources or "
                "relationships; read another source, or set `enforce: false` on a relationship");
  }
  for (const std::string& name : step.needs) {
    const Result<T>* outcome = OutcomeOf(outcomes, name);
    if (outcome == nullptr || *outcome) continue;
    const bool later = outcome->error().kind == ErrorKind::kTryLater;
    return Fail(later ? ErrorKind::kTryLater : ErrorKind::kData, "not built, because {} {}", name,
                later ? "has to wait" : "failed");
  }
  return {};
}

/// A table that the step needs, which has no rows yet and is no part of this run.
template <typename T>
std::optional<std::string> Awaited(ModelSessions& sessions, const BuildStep& step,
                                   const Outcomes<T>& outcomes, const Context& context) {
  const auto place = sessions.Of(step.table);
  for (const std::string& name : step.needs) {
    if (!place || !name.contains('.') || OutcomeOf(outcomes, name) != nullptr) continue;
    const auto input = place->session.Source(name, context);
    if (!input && input.error().kind == ErrorKind::kNotFound) return name;
  }
  return std::nullopt;
}

/// The last argument has the outcomes of those of the step's needs that are part of the run.
template <typename T>
using StepWork =
    std::function<Result<T>(ModelSessions&, const BuildStep&, const Outcomes<T>&, const Context&)>;

/// Nothing if the step is left for a later run.
template <typename T>
std::optional<Outcome<T>> TakeStep(ModelSessions& sessions, const BuildStep& step,
                                   const Outcomes<T>& needs, Observer& observer,
                                   const std::stop_token& stop, const StepWork<T>& work) {
  if (stop.stop_requested()) {
    return Outcome<T>{step.table, Fail(ErrorKind::kInterrupted, "interrupted")};
  }
  const Micros start = Ticks();
  Trace trace(step.table.ToString(), {stop, &observer.Begin(step.table)});
  const Context context = trace.context();
  // One job's run is no failure because another job has yet to run.
  if (const auto name = step.named ? std::nullopt : Awaited(sessions, step, needs, context)) {
    context.progress->Note(Format("left for later, because {} has no rows yet", *name));
    observer.End(step.table, {});
    return std::nullopt;
  }
  Result<T> result = Diagnosed(work(sessions, step, needs, context), trace);
  observer.End(step.table, result.transform([](const T&) {}));
  return Outcome<T>{step.table, std::move(result), Ticks() - start};
}

int StepsAtOnce() {
  constexpr int kMax = 4;
  const Budget budget = ProcessBudget();
  return static_cast<int>(
      std::clamp<int64_t>(budget.bytes / kMaxTableBytes, 1, std::min(budget.threads, kMax)));
}

/// Does `work` for each step, several at once, and adds to `outcomes` in the order of the steps.
template <typename T>
void ForEachStep(const ModelSessions& sessions, const Selection& selection, Observer& observer,
                 const std::stop_token& stop, Outcomes<T>& outcomes, const StepWork<T>& work) {
  const std::vector<BuildStep> steps = PlanBuilds(sessions.workspace().project(), selection);
  std::vector<std::optional<Outcome<T>>> results(steps.size());
  BuildQueue queue(steps);
  const auto take_steps = [&](size_t /*thread*/, const Context& /*context*/) {
    ModelSessions own = sessions.Another();
    while (const auto next = queue.Take()) {
      const BuildStep& step = steps[*next];
      Outcomes<T> needs;
      for (const std::string& name : step.needs) {
        if (const auto* copy = OutcomeOf(outcomes, name))
          needs.push_back({ParseTableName(name), *copy});
      }
      for (const size_t need : queue.NeedsOf(*next)) {
        if (results[need]) needs.push_back(*results[need]);
      }
      results[*next] = TakeStep(own, step, needs, observer, stop, work);
      queue.Finish(*next);
    }
    return Status();
  };
  const size_t threads = std::min<size_t>(StepsAtOnce(), steps.size());
  std::ignore = ForEachParallel(threads, threads, {}, take_steps);
  for (auto& result : results) {
    if (result) outcomes.push_back(*std::move(result));
  }
}

/// Only reconciliations need them. A table whose last run cannot be found counts as never read.
CopyTimes ReadCopyTimes(const project::Project& project) {
  std::set<std::string, std::less<>> open;
  for (const project::Node& node : project.Section("models").children) {
    const model::Definition definition = ModelAsFarAsKnown(project, node.key);
    for (const model::TableSpec& table : definition.tables) {
      if (!table.IsReconciliation()) continue;
      for (const TableName& copy : CopiesBehind(project, definition, table)) {
        open.insert(copy.ToString());
      }
    }
  }
  CopyTimes times;
  const auto note = [&](const PastRun& run) {
    if (run.status == kOk && open.erase(run.table) > 0) times[run.table] = run.started;
    return !open.empty();
  };
  const auto wanted = [&](std::string_view table) { return open.contains(table); };
  if (!open.empty()) std::ignore = ReadHistory(project.StateFolder(), wanted, note);
  return times;
}

/// Adds to `doubted` the copies behind a reconciliation that has unconfirmed differences, if this
/// run may read them all again.
void NoteUnconfirmed(const ModelSessions::Place& place, const project::Project& project,
                     const Selection& selection, int64_t count, std::set<TableName>& doubted,
                     const Context& context) {
  if (count == 0) return;
  const auto copies = CopiesBehind(project, place.session.model(), place.table);
  const auto is_selected = [&](const TableName& copy) {
    return std::ranges::contains(selection.copied, copy);
  };
  if (std::ranges::all_of(copies, is_selected)) doubted.insert_range(copies);
  context.progress->Note(
      Format("{} of its figures differ, perhaps by postings between the copies; the next read of "
             "its tables tells",
             FormatCount(count)));
}

Result<model::Built> BuildTable(ModelSessions& sessions, const TableName& table,
                                const model::BuildOptions& options, std::shared_mutex& builds,
                                const Context& context) {
  SPILE_ASSIGN(const TableJob job, ModelJob(sessions.workspace(), table));
  SPILE_ASSIGN(const FileLock lock, LockTable(job));
  SPILE_ASSIGN(const FileLock memory, ReserveMemory(job.state_folder, kMaxTableBytes, context));
  SPILE_ASSIGN(const auto place, sessions.Of(table));
  const model::Turn turn(builds, ProcessBudget().threads / StepsAtOnce(), place.session);
  return Build(place.session, place.table, *place.destination, options, context);
}

SyncReport ReportOf(const model::Built& built) {
  return SyncReport{.how = built.unchanged ? kUnchanged : kBuilt,
                    .read = built.computed,
                    .inserted = built.applied.inserted,
                    .updated = built.applied.updated,
                    .deleted = built.applied.deleted,
                    .version = built.applied.version};
}

Result<SyncPreview> PreviewBuild(ModelSessions& sessions, const BuildStep& step, bool full,
                                 const Outcomes<SyncPreview>& outcomes, const Context& context) {
  SPILE_TRY(CheckNeeds(step, outcomes));
  SPILE_ASSIGN(const auto place, sessions.Of(step.table));
  Names moving;
  bool ready = true;
  for (const std::string& name : step.needs) {
    const auto* outcome = OutcomeOf(outcomes, name);
    if (outcome == nullptr || (*outcome)->how == kUnchanged) continue;
    moving.push_back(name);
    // The run may give it other columns than it has now, if it has any.
    ready = ready && (*outcome)->how != kBuilt && (*outcome)->schema_changes.empty() &&
            place.session.Source(name, context);
  }
  SyncPreview preview{.how = kBuilt, .interface = "DuckDB", .object = place.table.from};
  if (ready) {
    SPILE_ASSIGN(const auto stored, place.destination->Open(step.table, context));
    SPILE_TRY(CheckBuildable(place.session, place.table, context));
    SPILE_ASSIGN(preview.why, WhyBuild(place.session, place.table, *stored, context));
  }
  if (preview.why.empty() && full) preview.why = "--full asks for it";
  if (preview.why.empty() && !moving.empty()) preview.why = Join(moving, ", ") + " may change";
  if (preview.why.empty()) preview.how = kUnchanged;
  return preview;
}

}  // namespace

std::vector<TableName> Selection::All() const {
  std::vector<TableName> all = copied;
  all.append_range(modelled);
  return all;
}

Result<Selection> SelectTables(const project::Project& project, const Names& selectors) {
  const std::vector<TableName> tables = project::ModelTables(project);
  if (selectors.empty()) return Selection{.copied = project.Tables(), .modelled = tables};
  const auto selects = std::bind_front(&project::Project::Selects, &project);
  Selection selection;
  for (const std::string& selector : selectors) {
    if (const auto copied = project.Select({selector}); !copied) {
      if (std::ranges::any_of(tables, [&](const TableName& t) { return selects(selector, t); }))
        continue;
      Names known;
      for (const TableName& table : tables) known.append_range(Names{table.job, table.ToString()});
      const auto near = Nearest(selector, known);
      if (!near) return std::unexpected(copied.error());
      return Fail(ErrorKind::kUsage, "the project has nothing called '{}'; did you mean {}?",
                  Abbreviate(selector), *near);
    }
    selection.job_selectors.push_back(selector);
  }
  if (!selection.job_selectors.empty()) {
    SPILE_ASSIGN(selection.copied, project.Select(selection.job_selectors));
  }
  for (const TableName& table : tables) {
    if (std::ranges::any_of(selectors, [&](const std::string& s) { return selects(s, table); })) {
      selection.modelled.push_back(table);
    }
  }
  return selection;
}

bool IsModelTable(const project::Project& project, const TableName& table) {
  return std::ranges::contains(project::ModelTables(project), table);
}

std::set<TableName> BuildModels(Workspace& workspace, const Selection& selection,
                                const RunOptions& options, Observer& observer,
                                const std::stop_token& stop, Outcomes<SyncReport>& outcomes) {
  const project::Project& project = workspace.project();
  // The times are read before any table is opened, so that no table is older than its time.
  const ModelSessions all(workspace, model::Session::Reach::kRows, ReadCopyTimes(project));
  const BufferReuse reuse;
  std::shared_mutex builds;
  std::mutex mutex;
  std::set<TableName> doubted;
  const auto build = [&](ModelSessions& sessions, const BuildStep& step,
                         const Outcomes<SyncReport>& needs, const Context& context) {
    HistoryEntry entry(workspace.PrepareState(), step.table, workspace.served(), options.full);
    const auto built = CheckNeeds(step, needs).and_then([&] {
      // Reloading a job must not overwrite a table that no model built.
      const bool take_over = options.full && step.named && selection.copied.empty();
      return BuildTable(sessions, step.table, {options.full, take_over, options.allow_mass_delete},
                        builds, context);
    });
    if (built) {
      const std::scoped_lock lock(mutex);
      NoteUnconfirmed(*sessions.Of(step.table), project, selection, built->findings.unconfirmed,
                      doubted, context);
    }
    auto report = built.transform(ReportOf);
    entry.FinishRun(report, context);
    if (const auto job = ModelJob(workspace, step.table); job && report) {
      MaintainIfDue(*job, report->version, context);
    }
    return report;
  };
  ForEachStep<SyncReport>(all, selection, observer, stop, outcomes, build);
  return doubted;
}

void PreviewBuilds(Workspace& workspace, const Selection& selection, const RunOptions& options,
                   Observer& observer, const std::stop_token& stop,
                   Outcomes<SyncPreview>& outcomes) {
  const auto preview = [&](ModelSessions& sessions, const BuildStep& step,
                           const Outcomes<SyncPreview>& needs, const Context& context) {
    return PreviewBuild(sessions, step, options.full, needs, context);
  };
  ForEachStep<SyncPreview>(ModelSessions(workspace, model::Session::Reach::kShapes), selection,
                           observer, stop, outcomes, preview);
}

Result<TableJob> ModelJob(Workspace& workspace, const TableName& table) {
  TableJob job{.settings = {.name = table}, .state_folder = workspace.project().StateFolder()};
  SPILE_ASSIGN(job.destination, workspace.DestinationOf(table));
  return job;
}

Result<TableState> ModelState(Workspace& workspace, const TableName& table,
                              const Context& context) {
  SPILE_ASSIGN(const TableJob job, ModelJob(workspace, table));
  SPILE_ASSIGN(auto stored, job.destination->Open(table, context));
  SPILE_ASSIGN(stored, HistoryTable::Wrap(std::move(stored), {}, context));
  SPILE_ASSIGN(const auto record, model::BuildRecord::FromJson(stored->position()));
  TableState state{.version = stored->version(), .rows = stored->rows()};
  state.advice = UpkeepAdvice(job, *stored, context);
  if (!record) return state;
  state.read_at = record->built_at;
  for (const auto& [name, version] : record->inputs) {
    state.bookmarks[name] =
        version.number ? Format("version {}", *version.number) : "files " + version.fingerprint;
  }
  return state;
}

Result<Names> ProblemsOfBuilt(ModelSessions& sessions, const TableName& table,
                              const Context& context) {
  SPILE_ASSIGN(const auto place, sessions.Of(table));
  SPILE_ASSIGN(const auto stored, place.destination->Open(table, context));
  SPILE_ASSIGN(const std::string why, WhyBuild(place.session, place.table, *stored, context));
  SPILE_ASSIGN(const auto record, model::BuildRecord::FromJson(stored->position()));
  Names problems;
  if (!why.empty() && why != model::kVaries) problems.push_back("out of date: " + why);
  if (record && record->findings.confirmed > 0) {
    problems.push_back(model::DescribeFindings(record->findings.confirmed));
  }
  return problems;
}

}  // namespace spile::app
