#include "spile/cluster/shared_load.h"

#include <algorithm>
#include <atomic>
#include <set>

#include <sys/utsname.h>

#include "spile/core/parallel.h"
#include "spile/core/remedy.h"
#include "spile/strategy/chooser.h"
#include "spile/sync/mask_change.h"
#include "spile/sync/saved_load.h"
#include "spile/table/erased_keys.h"
#include "spile/table/state_folder.h"

namespace spile::cluster {
namespace {

constexpr char kErasedKeysFile[] = "erased.json";

/// Names the state folder, whose lock on a table lets one process at a time commit.
Result<std::string> Committer(const TableJob& job) {
  const auto state = LocalStorage(job.state_folder);
  const Status made = state->PutIfAbsent("id", RandomUuid());
  if (!made && made.error().kind != ErrorKind::kConflict) return std::unexpected(made.error());
  SPILE_ASSIGN(const std::string id, state->Read("id"));
  // A copy of the folder has the same id, and a lock of its own.
  utsname machine{};
  uname(&machine);
  return Format("{} {} {}", id, machine.nodename, job.state_folder);
}

Result<std::string> WhyAlone(const PreparedRun& run, const Context& context) {
  if (run.costs_quota()) return "its source rations reads";
  if (run.changes) return "a feed has one reader";
  const Stage own = LoadStage(run.job, *run.table);
  SPILE_ASSIGN(const auto unfinished, Resumable(run, own, context));
  SPILE_ASSIGN(const bool read, unfinished ? IsRead(run, *unfinished, own) : false);
  return read ? "an unfinished load holds all of its rows" : "";
}

Result<ReadPlan> BeginShared(const PreparedRun& run, const SharedStage& shared,
                             const Context& context) {
  SPILE_ASSIGN(const auto unfinished, Resumable(run, shared.stage(), context));
  if (unfinished) {
    SPILE_ASSIGN(const std::string committer, Committer(run.job));
    SPILE_ASSIGN(const bool taken, shared.ClaimedByOther(IdOf(*unfinished), committer));
    if (!taken) {
      context.progress->Note("resuming an unfinished plan");
      return *unfinished;
    }
  }
  SPILE_TRY(shared.Abandon());
  SPILE_ASSIGN(ReadPlan plan, PlanLoad(run, context));
  if (const auto& erased = run.projection.erased) {
    SPILE_TRY(shared.records().Put(kErasedKeysFile, erased->ToJson(/*with_hashes=*/true)));
  }
  SPILE_TRY(shared.stage().SavePlan(plan.ToJson()));
  return plan;
}

/// A worker has no destination, so the planner leaves it the erased keys. Null if there are none.
Result<std::shared_ptr<const ErasedKeys>> ErasedKeysOf(const SharedStage& shared,
                                                       const ReadPlan& plan) {
  SPILE_ASSIGN(const auto outcome, Position::FromJson(plan.outcome));
  if (outcome->erasures == 0) return nullptr;
  SPILE_ASSIGN(auto erased, shared.records().Read(kErasedKeysFile).and_then(ErasedKeys::FromJson));
  if (erased) return std::make_shared<ErasedKeys>(*std::move(erased));
  return Fail(ErrorKind::kMalformed, "the plan's list of erased rows is damaged; plan again");
}

Result<std::vector<Manifest>> Winners(const SharedStage& shared, LoadId load,
                                      const std::vector<SliceTask>& tasks) {
  std::vector<Manifest> winners;
  for (const SliceTask& task : tasks) {
    SPILE_ASSIGN(winners.emplace_back(), shared.Winner(load, task.name));
  }
  return winners;
}

/// Fails if the mass-delete guard has stopped this load's commit, and the user has yet to allow it.
Status CheckNotStopped(const PreparedRun& run, LoadId load) {
  SPILE_ASSIGN(const auto kept, SavedPlan(LoadStage(run.job, *run.table)));
  if (!kept || IdOf(*kept) != load || !kept->mass_delete || run.options.allow_mass_delete)
    return {};
  return Fail(ErrorKind::kMassDelete, Remedy::kAllowMassDelete,
              "this plan would delete too many rows; nothing was changed. To read the source "
              "again, plan again. If the rows are really gone, commit again");
}

/// Moves a load that has been read from the shared stage to the table's own.
Result<ReadPlan> Adopt(const PreparedRun& run, const SharedStage& shared, LoadId load,
                       const Context& context) {
  SPILE_ASSIGN(const auto plan, Resumable(run, shared.stage(), context));
  if (!plan || IdOf(*plan) != load) {
    return Fail(
        ErrorKind::kConflict,
        "the plan no longer holds: it was replaced or discarded, the table or its definition has "
        "changed, or a load in `mode: full` has paused for 12 hours; nothing was committed, so "
        "plan again");
  }
  const std::vector<SliceTask> tasks = SliceTasks(run.projection, *plan);
  SPILE_ASSIGN(std::vector<Manifest> winners, Winners(shared, load, tasks));
  const auto unread =
      std::ranges::count_if(winners, [](const auto& m) { return !m.progress.done; });
  if (unread > 0) {
    return Fail(ErrorKind::kTryLater,
                "{} of its {} slices have not been read; commit again when every `spile work` has "
                "succeeded",
                unread, tasks.size());
  }
  SPILE_ASSIGN(const std::string committer, Committer(run.job));
  SPILE_TRY(shared.Claim(load, committer));

  SPILE_TRY(AbandonLoad(run.job, *run.table));
  const Stage own = LoadStage(run.job, *run.table);
  Storage& staging = *shared.stage().parts();
  SPILE_ASSIGN(std::vector<Part> spare, shared.PartsOf(load));
  std::set<std::string> adopted;
  for (size_t i = 0; i < tasks.size(); ++i) {
    if (own.parts()->Locate("") != staging.Locate("")) {
      context.progress->Step("fetching the staged rows");
      SPILE_TRY(CopyParts(staging, *own.parts(), winners[i].parts, context));
    }
    SPILE_TRY(own.Save(tasks[i].name, winners[i]));
    for (const Part& part : winners[i].parts) adopted.insert(part.path);
  }
  SPILE_TRY(own.SavePlan(plan->ToJson()));
  std::erase_if(spare, [&](const Part& part) { return adopted.contains(part.path); });
  DiscardParts(staging, spare);
  return *plan;
}

}  // namespace

Result<SharedStage> OpenSharedStage(Destination& host, const TableName& table,
                                    const Context& context) {
  SPILE_ASSIGN(const auto place, host.Open(table, context));
  return SharedStage(place->Staging());
}

Result<SharedLoad> PlanShared(const TableJob& job, const RunOptions& options, Destination& host,
                              const std::string& assignment_id, const Context& context) {
  SPILE_ASSIGN(const FileLock lock, LockTable(job));
  SPILE_ASSIGN(const PreparedRun run, PrepareLoad(job, options, context));
  SPILE_ASSIGN(const std::string why_alone, WhyAlone(run, context));
  if (!why_alone.empty()) return SharedLoad{.why_alone = why_alone};
  SPILE_ASSIGN(const SharedStage shared, OpenSharedStage(host, job.settings.name, context));
  SPILE_ASSIGN(const ReadPlan plan, BeginShared(run, shared, context));
  SPILE_TRY(shared.Admit(assignment_id));

  SharedLoad load{.id = IdOf(plan), .rows = 0};
  SPILE_ASSIGN(const auto winners, Winners(shared, load.id, SliceTasks(run.projection, plan)));
  for (const Manifest& winner : winners) {
    if (!winner.progress.done) load.unread.push_back(load.slices);
    ++load.slices;
  }
  for (const PlannedQuery& planned : plan.queries) {
    load.rows =
        load.rows && planned.count ? std::optional(*load.rows + *planned.count) : std::nullopt;
  }
  return load;
}

Result<WorkReport> WorkOnShared(const TableJob& job, const SharedStage& shared, LoadId load,
                                const std::vector<int64_t>& slices, const Context& context,
                                const std::shared_ptr<SourceObject>& open) {
  SPILE_ASSIGN(const ReadPlan plan, shared.Plan(load));
  SPILE_ASSIGN(const bool stale, PausedTooLong(job.settings, shared.stage(), context));
  if (stale) {
    return Fail(ErrorKind::kConflict,
                "in `mode: full`, a load may not pause for 12 hours; plan again");
  }
  SPILE_ASSIGN(Projection projection, OpenProjection(job.settings, *job.source, context, open));
  SPILE_ASSIGN(projection, AsPlanned(job, std::move(projection), plan));
  SPILE_ASSIGN(projection.erased, ErasedKeysOf(shared, plan));
  const std::vector<SliceTask> tasks = SliceTasks(projection, plan);
  SPILE_ASSIGN(const Names manifests, shared.stage().Slices());

  std::atomic<int64_t> slices_read = 0;
  std::atomic<int64_t> rows = 0;
  const auto read = [&](size_t index, const Context& own) -> Status {
    const auto number = static_cast<size_t>(slices[index]);
    if (number >= tasks.size()) return Fail(ErrorKind::kUsage, "it has no slice {}", slices[index]);
    SliceTask task = tasks[number];
    const std::string slice = task.name;
    SPILE_ASSIGN(const Manifest winner, shared.Winner(load, slice));
    if (winner.progress.done) return {};
    SPILE_ASSIGN(SharedStage::Attempt attempt, shared.Begin(load, slice, manifests));
    task.name = attempt.name;
    if (!attempt.manifest.progress.done) {
      SPILE_TRY(ReadSlice(projection, task, shared.stage(), attempt.manifest, own));
    }
    SPILE_TRY(shared.Plan(load));
    ++slices_read;
    rows += attempt.manifest.Rows();
    return shared.Finish(load, slice, attempt);
  };
  context.progress->Step("reading");
  SPILE_TRY(ForEachParallel(slices.size(), job.source->Connections(), context, read));
  return WorkReport{slices_read, rows};
}

Result<SyncReport> CommitShared(const TableJob& job, const RunOptions& options, Destination& host,
                                LoadId load, const Context& context) {
  SPILE_ASSIGN(const FileLock lock, LockTable(job));
  SPILE_ASSIGN(const PreparedRun run, PrepareLoad(job, options, context));
  if (run.position.read_at == load) {
    context.progress->Note("this plan has been committed already");
    return SyncReport{.how = run.How(), .version = run.table->version().value_or(0)};
  }
  for (const std::string& change : run.schema_changes) context.progress->Note(change);
  SPILE_ASSIGN(const SharedStage shared, OpenSharedStage(host, job.settings.name, context));
  SPILE_TRY(CheckNotStopped(run, load));
  SPILE_ASSIGN(auto plan, Resumable(run, LoadStage(job, *run.table), context));
  if (!plan || IdOf(*plan) != load) {
    SPILE_ASSIGN(plan, Adopt(run, shared, load, context));
  }
  if (shared.Plan(load)) SPILE_TRY(shared.stage().Forget());
  auto report = FinishLoad(run, *plan, /*reconciled=*/false, context);
  if (!report && report.error().kind == ErrorKind::kData) {
    return Fail(ErrorKind::kData,
                "{}. What the workers read is discarded, so begin with `spile plan`",
                WithCommand(report.error(), job.settings.name.ToString()));
  }
  return report;
}

}  // namespace spile::cluster
