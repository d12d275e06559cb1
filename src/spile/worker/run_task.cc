#include <map>
#include <mutex>

#include "spile/app/reports/reports.h"
#include "spile/app/run/run.h"
#include "spile/worker/tasks.h"

namespace spile::worker {
namespace {

/// Keeps a table's progress, and sends all of it after each change.
class SentProgress final : public Progress {
 public:
  SentProgress(const TaskContext<RunTask>& context, const TableName& table)
      : context_(context), state_{.table = table.ToString()} {}

  void Update(const auto& change) {
    const std::scoped_lock lock(mutex_);
    change(state_);
    context_.send(state_);
  }

  void Expect(int64_t rows) override {
    Update([&](TableProgress& state) { state.expected = state.rows + rows; });
  }
  void Advance(int64_t rows) override {
    Update([&](TableProgress& state) { state.rows += rows; });
  }
  void Step(std::string_view what) override {
    Update([&](TableProgress& state) { state.step = Redact(what); });
  }
  void Note(std::string_view text) override {
    constexpr size_t kMaxNotes = 20;
    Update([&](TableProgress& state) {
      if (state.notes.size() < kMaxNotes) AddMissing(state.notes, Names{Redact(text)});
    });
  }

 private:
  const TaskContext<RunTask>& context_;
  std::mutex mutex_;
  TableProgress state_;
};

class Reporter final : public app::Observer {
 public:
  explicit Reporter(const TaskContext<RunTask>& context) : context_(context) {}

  Progress& Begin(const TableName& table) override {
    Of(table).Update([](TableProgress& state) {
      state = {.table = state.table, .began = Ticks(), .notes = state.notes};
    });
    return Of(table);
  }

  void End(const TableName& table, const Status& status) override {
    Of(table).Update([&](TableProgress& state) {
      // A table may only have been looked at, ahead of its work.
      if (status && state.step.empty() && state.rows == 0) return state.began.reset();
      state.Finish(RedactedError(status));
    });
  }

  template <typename T>
  Status SendOutcomes(const Result<app::Outcomes<T>>& outcomes, const auto& to_json) {
    if (!outcomes) return std::unexpected(outcomes.error());
    for (const app::Outcome<T>& outcome : *outcomes) {
      Of(outcome.table).Update([&](TableProgress& state) {
        state.Finish(RedactedError(outcome.result));
        if (outcome.result) state.result = to_json(*outcome.result);
      });
    }
    return {};
  }

 private:
  SentProgress& Of(const TableName& table) {
    const std::scoped_lock lock(mutex_);
    return tables_.try_emplace(table, context_, table).first->second;
  }

  const TaskContext<RunTask>& context_;
  std::mutex mutex_;
  std::map<TableName, SentProgress> tables_;
};

}  // namespace

Status Execute(const RunTask& task, const TaskContext<RunTask>& context) {
  app::Workspace& workspace = context.workspace;
  const Names selectors = task.tables.empty() ? Names{task.job} : task.tables;
  Reporter reporter(context);
  workspace.MarkServed();
  if (task.verifies()) {
    const VerifyOptions options{.rows = task.rows || task.repair,
                                .repair = task.repair,
                                .allow_mass_delete = task.allow_mass_delete,
                                .spend_quota = task.spend_quota,
                                .sum = Split(Join(task.sum, ","), ','),
                                .by = Split(Join(task.by, ","), ',')};
    return reporter.SendOutcomes(
        app::Verify(workspace, selectors, options, reporter, context.stop),
        [&](const Verification& found) { return app::VerificationJson(found, options.by); });
  }
  for (const std::string& table : task.reset_position ? task.tables : Names()) {
    SPILE_TRY(app::MovePosition(workspace, app::ParseTableName(table), {}, {context.stop}));
  }
  const RunOptions options{
      .full = task.full, .backfill = task.backfill, .allow_mass_delete = task.allow_mass_delete};
  return reporter.SendOutcomes(app::Run(workspace, selectors, options, reporter, context.stop),
                               app::ReportJson);
}

}  // namespace spile::worker
