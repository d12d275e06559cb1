#include "spile/scheduler/runs.h"

#include <algorithm>
#include <ranges>

namespace spile::app {
namespace {

constexpr size_t kMaxEndedRuns = 100;
constexpr size_t kMaxNotes = 20;

const char* StateAfter(const Status& status) {
  if (status) return "ok";
  if (status.error().kind == ErrorKind::kTryLater) return "waiting";
  return status.error().kind == ErrorKind::kInterrupted ? "cancelled" : "failed";
}

void Hear(RunRecord& run, const Frame& frame) {
  const auto found = std::ranges::find(run.tables, frame[1], &TableProgress::table);
  TableProgress& table = found != run.tables.end() ? *found : run.tables.emplace_back(frame[1]);
  const std::string& what = frame[0];
  if (what == "begin") {
    table = {.table = table.table, .began = Ticks(), .notes = table.notes};
  } else if (what == "expect") {
    table.expected = table.rows + ParseInteger(frame[2]).value_or(0);
  } else if (what == "advance") {
    table.rows += ParseInteger(frame[2]).value_or(0);
  } else if (what == "step") {
    table.step = frame[2];
  } else if (what == "note") {
    if (table.notes.size() < kMaxNotes) AddMissing(table.notes, std::span(frame).subspan(2));
  } else if (what == "finish" && StatusEnding(frame) && table.step.empty() && table.rows == 0) {
    table.began.reset();  // It was only looked at, before the work.
  } else {
    table.ended = table.ended.value_or(Ticks());
    table.status = StatusEnding(frame);
    table.step.clear();
    if (what == "outcome") table.result = Json::Verbatim(frame[2]);
  }
}

/// A copy takes what it needs. All else in a run may be SQL that was typed in the console, and has
/// the limits of one model's table since a table last began or ended.
Status WatchModels(const RunRecord& run, const Edition& edition, int64_t bytes) {
  Micros since = *run.began;
  for (const TableProgress& table : run.tables) {
    since = std::max({since, table.began.value_or(0), table.ended.value_or(0)});
    if (!table.began || table.ended) continue;
    const auto job = edition.Job(table.table.substr(0, table.table.find('.')));
    if (job && !(*job)->is_model) return {};
  }
  return CheckLimits(edition.settings.model, "model_limits", Ticks() - since, bytes);
}

/// Makes a failure of what would otherwise be dropped in silence: work that someone other than the
/// server stopped, and a wait after which the agenda would not do what was asked.
Status Settle(Status status, bool stop_requested, bool may_wait) {
  if (status) return status;
  const Error& error = status.error();
  if (error.kind == ErrorKind::kInterrupted && !stop_requested) {
    return Fail(ErrorKind::kUnavailable, "the process that did the work was stopped");
  }
  if (error.kind == ErrorKind::kTryLater && !may_wait) {
    return Fail(ErrorKind::kConflict, "{}", error.message);
  }
  return status;
}

std::unexpected<Error> NoSuchRun() {
  return Fail(ErrorKind::kNotFound, "the server no longer knows this run; see the history");
}

}  // namespace

const char* TableProgress::State() const {
  if (status) return StateAfter(*status);
  return began ? "running" : "queued";
}

const char* RunRecord::State() const {
  if (ended) return Verdict();
  if (cancelling) return "cancelling";
  return began ? "running" : "queued";
}

const char* RunRecord::Verdict() const {
  for (const std::string_view state : {"failed", "cancelled", "waiting"}) {
    const auto table = std::ranges::find(tables, state, &TableProgress::State);
    if (table != tables.end()) return table->State();
  }
  return StateAfter(status);
}

Runs::~Runs() {
  closing_.request_stop();
  for (Entry& entry : entries_) entry.stop.request_stop();
  for (Entry& entry : entries_) entry.thread = {};
}

Result<RunRecord> Runs::Add(RunRequest request, const Names& tables) {
  const std::scoped_lock lock(mutex_);
  size_t ended = 0;
  for (const Entry& entry : entries_) {
    if (entry.record.ended) {
      ++ended;
    } else if (entry.record.request.job == request.job) {
      return Fail(ErrorKind::kConflict, "{} is running already; wait, or cancel it", request.job);
    }
  }
  entries_.remove_if(
      [&](const Entry& entry) { return entry.record.ended && ended-- > kMaxEndedRuns; });
  RunRecord& run = entries_.emplace_back().record;
  run.id = RandomUuid();
  run.request = std::move(request);
  for (const std::string& table : tables) run.tables.push_back({table});
  return run;
}

void Runs::Dispatch(const std::shared_ptr<const Edition>& edition) {
  const std::scoped_lock lock(mutex_);
  auto at_work = std::ranges::count_if(
      entries_, [](const Entry& entry) { return entry.record.began && !entry.record.ended; });
  for (Entry& entry : entries_) {
    if (entry.record.began) continue;
    if (!entry.record.cancelling && at_work++ >= edition->settings.parallel_jobs) continue;
    entry.record.began = Ticks();
    entry.thread = std::jthread([this, &entry, edition] { Work(entry, *edition); });
  }
}

void Runs::Work(Entry& entry, const Edition& edition) {
  // Only this thread changes the tables and the status, so it reads them without the lock.
  RunRecord& run = entry.record;
  const auto hear = [&](const Frame& frame) {
    const std::scoped_lock lock(mutex_);
    Hear(run, frame);
    return Status();
  };
  const Status status =
      RunInChild(edition, OrderOf(run.request),
                 {hear, [&](int64_t bytes) { return WatchModels(run, edition, bytes); },
                  entry.stop.get_token()});
  std::unique_lock lock(mutex_);
  const bool stop_requested = entry.stop.stop_requested();
  run.status = Settle(status, stop_requested, !run.request.verify && !run.request.full);
  for (TableProgress& table : run.tables) {
    // A plain run takes up a full load that has begun.
    const bool may_wait = !run.request.verify && (!run.request.full || table.rows > 0);
    table.status = Settle(table.status.value_or(status), stop_requested, may_wait);
    table.ended = table.ended.value_or(Ticks());
    table.step.clear();
  }
  const RunRecord last = run;
  lock.unlock();
  ending_(last, closing_.get_token());
  lock.lock();
  run.ended = Ticks();
}

Result<RunRecord> Runs::Find(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  for (const Entry& entry : entries_) {
    if (entry.record.id == id) return entry.record;
  }
  return NoSuchRun();
}

Result<RunRecord> Runs::Cancel(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  for (Entry& entry : entries_) {
    if (entry.record.id != id) continue;
    entry.record.cancelling = true;
    entry.stop.request_stop();
    return entry.record;
  }
  return NoSuchRun();
}

std::vector<RunRecord> Runs::List(bool with_ended) const {
  const std::scoped_lock lock(mutex_);
  std::vector<RunRecord> runs;
  for (const Entry& entry : std::views::reverse(entries_)) {
    if (with_ended || !entry.record.ended) runs.push_back(entry.record);
  }
  return runs;
}

std::set<std::string> Runs::BusyJobs() const {
  const std::scoped_lock lock(mutex_);
  std::set<std::string> jobs;
  for (const Entry& entry : entries_) {
    if (!entry.record.ended) jobs.insert(entry.record.request.job);
  }
  return jobs;
}

}  // namespace spile::app
