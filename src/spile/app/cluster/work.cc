#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>

#include "spile/app/cluster/steps.h"
#include "spile/app/run/table_loop.h"
#include "spile/cluster/shared_lock.h"
#include "spile/limits/memory.h"

namespace spile::app {
namespace {

class Worker {
 public:
  Worker(project::Project project, int64_t number, Observer& observer)
      : workspace_(std::move(project)), number_(number), observer_(observer) {}

  Result<Outcomes<cluster::WorkReport>> Run(const PlanFile& plan, const Context& context) {
    for (const PlannedTable& table : plan.tables) {
      if (number_ <= std::ssize(table.slices) && !table.slices[number_ - 1].empty()) {
        SPILE_TRY(Take(table, context));
      }
    }
    if (jobs_.empty()) return outcomes_;
    SPILE_ASSIGN(const cluster::SharedStage coordination, CoordinationStage(plan, context));
    const auto admitted = [&] { return coordination.CheckAdmitted(plan.assignment_id); };
    // Two attempts at once would use the worker's share of the limits twice.
    const cluster::SharedLock single{coordination.records(), Format("worker{}", number_), admitted};
    const cluster::SharedLock logon{coordination.records(), "logon", admitted};
    SPILE_TRY(single.Hold(context, [&](const Context& locked) -> Status {
      SPILE_TRY(logon.Hold(locked, [&](const Context& own) { return LogOn(coordination, own); }));
      Read(coordination, locked);
      return {};
    }));
    return outcomes_;
  }

 private:
  struct Task {
    const PlannedTable* table;
    cluster::SharedStage shared;
    Result<std::shared_ptr<SourceObject>> object;  ///< Null unless `LogOn` opened it.
  };

  Result<cluster::SharedStage> StageOf(const PlannedTable& table, const Context& context) {
    SPILE_ASSIGN(const auto host, workspace_.OpenDestination(table.staging));
    return cluster::OpenSharedStage(*host, table.name, context);
  }

  Status Take(const PlannedTable& table, const Context& context) {
    TableJob& job = jobs_.emplace_back();
    SPILE_ASSIGN(job.settings, workspace_.project().Table(table.name));
    SPILE_ASSIGN(const std::string source, workspace_.project().SourceOf(table.name));
    const LimitShare share{static_cast<int>(number_ - 1), static_cast<int>(table.slices.size())};
    SPILE_ASSIGN(job.source, workspace_.OpenSource(source, share));
    SPILE_ASSIGN(const cluster::SharedStage shared, StageOf(table, context));
    tasks_.emplace(table.name, Task{&table, shared});
    return {};
  }

  /// The stage of the plan's first load that has not ended, which all workers thus agree on.
  Result<cluster::SharedStage> CoordinationStage(const PlanFile& plan, const Context& context) {
    Status ended;
    for (const PlannedTable& table : plan.tables) {
      if (table.staging.empty()) continue;
      SPILE_ASSIGN(cluster::SharedStage shared, StageOf(table, context));
      const auto load = shared.Plan(table.load);
      if (load) return shared;
      if (load.error().kind != ErrorKind::kConflict) return std::unexpected(load.error());
      ended = std::unexpected(load.error());
    }
    return std::unexpected(ended.error());
  }

  /// Logs on once to each source, since this machine's password may differ from the planner's.
  Status LogOn(const cluster::SharedStage& coordination, const Context& context) {
    std::set<const Source*> proven;
    for (const TableJob& job : jobs_) {
      if (proven.contains(job.source.get())) continue;
      auto& object = tasks_.at(job.settings.name).object;
      object = job.source->Open(job.settings.object, context);
      if (object) proven.insert(job.source.get());
      if (Rejected(object, coordination)) return std::unexpected(object.error());
    }
    return {};
  }

  void Read(const cluster::SharedStage& coordination, const Context& context) {
    const auto read = [&](const TableJob& job, const Context& own) -> Result<cluster::WorkReport> {
      // A worker only reads, so it needs no room for DuckDB.
      SPILE_ASSIGN(const FileLock memory,
                   ReserveMemory(workspace_.project().StateFolder(), kMaxTableBytes / 3, own));
      const Task& task = tasks_.at(job.settings.name);
      auto report = task.object.and_then([&](const std::shared_ptr<SourceObject>& object) {
        return cluster::WorkOnShared(job, task.shared, task.table->load,
                                     task.table->slices[number_ - 1], own, object);
      });
      Rejected(report, coordination);
      return report;
    };
    outcomes_ = ForEachTable<cluster::WorkReport>(jobs_, observer_, context.stop, read);
  }

  /// Whether `result` is a rejected logon. If it is, this blocks the other workers.
  template <typename T>
  static bool Rejected(const Result<T>& result, const cluster::SharedStage& coordination) {
    if (result || result.error().kind != ErrorKind::kLogonRejected) return false;
    std::ignore = coordination.Block();
    return true;
  }

  Workspace workspace_;
  int64_t number_;
  Observer& observer_;
  std::vector<TableJob> jobs_;
  std::map<TableName, Task> tasks_;
  Outcomes<cluster::WorkReport> outcomes_;
};

}  // namespace

Result<Outcomes<cluster::WorkReport>> Work(const PlanFile& plan, int64_t worker, Observer& observer,
                                           const std::stop_token& stop) {
  SPILE_ASSIGN(auto project, project::Project::Load(plan.folder, plan.profile, plan.project));
  // Workers on one machine must not queue for the same leases.
  std::error_code error;
  std::string state = std::filesystem::temp_directory_path(error) / "spile-work-XXXXXX";
  if (error || mkdtemp(state.data()) == nullptr) {
    return Fail(ErrorKind::kStorage,
                "cannot make a temporary folder; set TMPDIR to a writable one");
  }
  project.KeepStateIn(state);
  auto outcomes = Worker(std::move(project), worker, observer).Run(plan, {stop});
  std::filesystem::remove_all(state, error);
  return outcomes;
}

}  // namespace spile::app
