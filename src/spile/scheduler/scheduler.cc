#include "spile/scheduler/scheduler.h"

#include <algorithm>

#include "spile/core/calendar.h"
#include "spile/project/files.h"
#include "spile/worker/status_task.h"

namespace spile::app {
namespace {

constexpr char kAgendaFile[] = "agenda.jsonl";
constexpr Micros kTick = 200 * kMillisecond;
constexpr int kTicksBetweenReloads = 5;

Names TablesOf(const Edition& edition, const Names& wanted) {
  Names tables;
  for (const ServedJob& job : edition.jobs) {
    for (const std::string& table : job.tables) {
      if (Contains(wanted, table)) tables.push_back(table);
    }
  }
  return tables;
}

Freshness FreshnessOf(const TableStatus& status, bool stale) {
  const auto& last = status.last_run;
  if (IsUnreadable(status) || (last && (last->status == kFailed || last->status == kKilled))) {
    return Freshness::kFailed;
  }
  if (!status.state.version) return Freshness::kNever;
  return stale ? Freshness::kStale : Freshness::kFresh;
}

/// A table enters the history as it begins, and the overview and the metrics go by the history.
Status RecordUnbegun(const RunRecord& run, const Edition& edition) {
  for (const TableProgress& table : run.tables) {
    const Status& status = *table.status;
    if (table.began || status || status.error().kind == ErrorKind::kInterrupted) continue;
    SPILE_TRY(
        HistoryEntry(edition.project.StateFolder(), ParseTableName(table.table), /*served=*/true)
            .Finish(std::unexpected(status.error())));
  }
  return {};
}

/// A model's table may have failed for want of another, so its failure stands only once theirs do.
void DeferModels(const Edition& edition, std::map<std::string, Status>& outcomes) {
  const auto may_pass = [](const auto& outcome) {
    return !outcome.second && MayPass(outcome.second.error());
  };
  if (std::ranges::none_of(outcomes, may_pass)) return;
  for (auto& [table, status] : outcomes) {
    const auto job = edition.Job(ParseTableName(table).job);
    if (!job || !(*job)->is_model || status) continue;
    ErrorKind& kind = status.error().kind;
    if (kind == ErrorKind::kData || kind == ErrorKind::kMassDelete) kind = ErrorKind::kUnavailable;
  }
}

}  // namespace

Result<std::unique_ptr<Scheduler>> Scheduler::Open(const std::string& folder,
                                                   const std::string& profile, Log log) {
  const std::string path = project::AbsolutePath(".", folder);
  if (!project::Exists(path)) return Fail(ErrorKind::kUsage, "there is no folder {}", path);
  SPILE_ASSIGN(project::Texts texts, project::ReadTexts(path, profile));
  SPILE_ASSIGN(const auto edition, Edition::Load(path, profile, std::move(texts)));
  SPILE_ASSIGN(auto lock,
               FileLock::Try(Workspace(edition->project).PrepareState() + "/serve/lock"));
  if (!lock) return Fail(ErrorKind::kTryLater, "another `spile serve` has this project");
  return std::unique_ptr<Scheduler>(new Scheduler(*std::move(lock), edition, std::move(log)));
}

Scheduler::Scheduler(FileLock lock, const std::shared_ptr<const Edition>& edition, Log log)
    : lock_(std::move(lock)),
      log_(std::move(log)),
      state_(LocalStorage(edition->project.StateFolder() + "/serve")),
      project_(edition),
      board_(edition->project.StateFolder()),
      alerts_(project_, state_, log_),
      saved_(state_->Read(kAgendaFile).value_or("")),
      agenda_(saved_),
      runs_([this](const RunRecord& run, const std::stop_token& stop) { Conclude(run, stop); }) {}

void Scheduler::Start() {
  Tick();
  ticker_ = std::jthread([this](const std::stop_token& stop) {
    std::optional<std::string> told;
    for (int64_t tick = 1; Context{stop}.Sleep(kTick); ++tick) {
      if (tick % kTicksBetweenReloads == 0) std::ignore = project_.Reload();
      if (const auto error = project_.error(); std::exchange(told, error) != error && error) {
        log_("the last good project stays in use: " + *error);
      }
      Tick();
      alerts_.FollowHistory();
    }
  });
  // Apart from the schedule, since a destination may be slow to answer.
  watcher_ = std::jthread([this](const std::stop_token& stop) {
    do {
      Watch(stop);
    } while (Context{stop}.Sleep(2 * kTick));
  });
}

std::shared_ptr<const Edition> Scheduler::Plan() {
  const auto edition = project_.edition();
  if (edition == planned_) return edition;
  if (std::exchange(planned_, edition) != nullptr) log_("the project has changed");
  std::map<std::string, schedule::Schedule> schedules;
  for (const ServedJob& job : edition->jobs) schedules[job.name] = job.schedule;
  agenda_.SetJobs(schedules, Now());
  SaveAgenda();
  return edition;
}

void Scheduler::SaveAgenda() {
  const std::string text = agenda_.Save();
  if (text == std::exchange(saved_, text)) return;
  if (const Status put = state_->Put(kAgendaFile, text); !put) {
    log_("runs may be missed or repeated after a restart: " + put.error().message);
  }
}

void Scheduler::Tick() {
  const std::scoped_lock lock(mutex_);
  const auto edition = Plan();
  const auto due = agenda_.Start(Now(), runs_.BusyJobs());
  for (const auto& [job, at, trigger, tables] : due) {
    // Tables may have left the project since they failed.
    const RunRequest request{job, TablesOf(*edition, tables), trigger};
    if (request.tables.empty() != tables.empty() || !Queue(*edition, request)) {
      agenda_.Finish(job, trigger, {}, {}, Now());
    }
  }
  if (!due.empty()) SaveAgenda();
  runs_.Dispatch(edition);
}

Result<RunRecord> Scheduler::Queue(const Edition& edition, RunRequest request) {
  SPILE_ASSIGN(const ServedJob* job, edition.Job(request.job));
  if (job->tables.empty()) return Fail(ErrorKind::kUsage, "{} has no tables", job->name);
  request.job = job->name;
  const Names tables = request.tables.empty() ? job->tables : request.tables;
  return runs_.Add(std::move(request), tables);
}

Result<RunRecord> Scheduler::Run(RunRequest request) {
  std::ignore = project_.Reload();
  const std::scoped_lock lock(mutex_);
  const auto edition = Plan();
  SPILE_ASSIGN(const ServedJob* job, edition->Job(request.job));
  Names allowed = job->tables;
  for (const ServedJob& other : edition->jobs) {
    if (other.is_model) AddMissing(allowed, other.tables);
  }
  for (const std::string& table : request.tables) {
    if (Contains(allowed, table)) continue;
    return Fail(ErrorKind::kUsage, "{} has no table '{}'{}", job->name, Abbreviate(table),
                DidYouMean(table, job->tables));
  }
  request.tables = TablesOf(*edition, request.tables);
  SPILE_ASSIGN(const RunRecord run, Queue(*edition, std::move(request)));
  runs_.Dispatch(edition);
  return runs_.Find(run.id);
}

Result<RunRecord> Scheduler::Resume(const std::string& id) {
  SPILE_ASSIGN(const RunRecord run, runs_.Find(id));
  if (!run.ended) return Fail(ErrorKind::kConflict, "this run has not ended");
  RunRequest request = run.request;
  request.trigger = Trigger::kConsole;
  request.tables.clear();
  for (const TableProgress& table : run.tables) {
    if (!*table.status) request.tables.push_back(table.table);
  }
  if (request.tables.empty()) return Fail(ErrorKind::kUsage, "this run left nothing undone");
  return Run(std::move(request));
}

void Scheduler::Conclude(const RunRecord& run, const std::stop_token& closing) {
  const RunRequest& request = run.request;
  log_(Format("{} {} ({}): {} after {}", request.verify ? "verify" : "run", request.job,
              NameOf(request.trigger), run.Verdict(), FormatDuration(Ticks() - *run.began)));
  // The agenda then keeps the run as due, for the next server.
  if (closing.stop_requested() && !run.cancelling && run.Verdict() != std::string_view("ok"))
    return;
  const auto edition = project_.edition();
  std::map<std::string, Status> outcomes;
  Names tables;
  for (const TableProgress& table : run.tables) {
    outcomes.emplace(table.table, *table.status);
    tables.push_back(table.table);
  }
  if (!request.verify) {
    if (const Status kept = RecordUnbegun(run, *edition); !kept) log_(kept.error().message);
    DeferModels(*edition, outcomes);
    alerts_.FollowHistory();
    Alerts::Findings findings;
    for (const auto& [table, status] : outcomes) {
      if (status) findings[table] = std::nullopt;
    }
    const std::scoped_lock lock(mutex_);
    const Agenda::Retries retries{edition->settings.retries, edition->settings.retry_after};
    for (const auto& table :
         agenda_.Finish(request.job, request.trigger, outcomes, retries, Now())) {
      findings[table] = outcomes[table].error().message;
    }
    SaveAgenda();
    ++verdicts_[request.job][run.Verdict()];
    alerts_.Report("failed", findings);
  }
  board_.Read(*edition, tables, closing);
}

void Scheduler::Watch(const std::stop_token& stop) {
  board_.Follow(project_.edition(), stop);
  const Overview overview = Look();
  Alerts::Findings findings;
  for (const Overview::Job& job : overview.jobs) {
    for (const Overview::Table& table : job.tables) {
      if (!table.status || !table.status->as_of) continue;
      auto& finding = findings[table.name];
      if (table.stale) finding = "it is as of " + FormatTimestamp(*table.status->as_of);
    }
  }
  alerts_.Report("stale", findings);
}

Overview Scheduler::Look() const {
  Overview overview{Now(), project_.edition(), project_.error(), {}, board_.recent()};
  std::map<std::string, std::string> run_of_job;
  std::set<std::string> running;
  std::map<std::string, Micros> queued_at;
  for (const RunRecord& run : runs_.List(/*with_ended=*/false)) {
    run_of_job[run.request.job] = run.id;
    for (const TableProgress& table : run.tables) {
      if (table.began && !table.ended) running.insert(table.table);
      if (!run.request.verify) queued_at[table.table] = run.started;
    }
  }
  for (const ServedJob& served : overview.edition->jobs) {
    Overview::Job& job = overview.jobs.emplace_back(&served);
    if (run_of_job.contains(served.name)) job.run = run_of_job[served.name];
    for (const std::string& name : served.tables) {
      Overview::Table& table = job.tables.emplace_back(name, board_.Find(name));
      table.running = running.contains(name);
      if (!table.status) continue;
      const auto as_of = table.status->as_of;
      const auto since = queued_at.contains(name) ? std::optional(queued_at[name]) : std::nullopt;
      table.stale =
          as_of && !served.is_model &&
          IsStale(*as_of, served.schedule, overview.edition->settings.max_age, since, overview.now);
      table.freshness = FreshnessOf(*table.status, table.stale);
    }
  }
  const std::scoped_lock lock(mutex_);
  for (Overview::Job& job : overview.jobs) {
    job.next = agenda_.Next(job.job->name);
    if (verdicts_.contains(job.job->name)) job.verdicts = verdicts_.at(job.job->name);
  }
  return overview;
}

}  // namespace spile::app
