#include "spile/scheduler/alerts.h"

#include <algorithm>
#include <ranges>

#include "spile/app/json.h"
#include "spile/core/calendar.h"
#include "spile/http/client.h"
#include "spile/http/url.h"

namespace spile::scheduler {
namespace {

using app::Json;

constexpr size_t kMaxOutbox = 100;
constexpr char kAlertsFile[] = "alerts.jsonl";
constexpr int kAlertsFormat = 1;

std::string NameOfRun(const app::PastRun& run) { return Format("{} {}", run.table, run.started); }

/// The last run of each of the project's tables. Used if the last server's place in the history is
/// lost.
std::vector<app::PastRun> LastOfEachTable(const std::vector<app::PastRun>& runs,
                                          const worker::ProjectSnapshot& snapshot) {
  std::set<std::string> tables;
  for (const worker::ServedJob& job : snapshot.jobs) tables.insert_range(job.tables);
  std::vector<app::PastRun> last;
  for (const app::PastRun& run : std::views::reverse(runs)) {
    if (tables.erase(run.table) > 0) last.push_back(run);
  }
  return last;
}

Status CallWebhook(const Secret& address, const std::string& state_folder, const std::string& body,
                   const Context& context) {
  SPILE_ASSIGN(const http::Url url, http::ParseUrl(address.Reveal()));
  // The path is often the key, and a reply may echo it.
  const Secret target(url.path.size() > 1 ? url.path : "");
  SPILE_ASSIGN(const auto client, http::Client::Make({.name = "the webhook",
                                                      .url = url.origin,
                                                      .timeout = 30 * kSecond,
                                                      .state_folder = state_folder,
                                                      .retest_logon = Retest::kAlways},
                                                     [](const http::Response&) { return ""; }));
  SPILE_TRY(client->Send({.target = url.path + (url.query.empty() ? "" : "?") + url.query,
                          .headers = {{"Content-Type", "application/json"}},
                          .body = body,
                          .max_bytes = 1 << 20},
                         context));
  return {};
}

}  // namespace

std::string ProjectName(const project::Project& project) {
  return project.folder().substr(project.folder().rfind('/') + 1);
}

Alerts::Alerts(const worker::LiveProject& project, std::shared_ptr<Storage> state, Log log)
    : project_(project),
      state_(std::move(state)),
      log_(std::move(log)),
      history_(project.snapshot()->project.StateFolder()),
      saved_(state_->Read(kAlertsFile).value_or("")) {
  app::ForEachJsonLine(saved_, kAlertsFormat, [&](Json& line) {
    if (line.contains("heard")) last_seen_ = line.value("heard", "");
    if (line.contains("event"))
      reported_.insert({line.value("event", ""), line.value("table", "")});
    if (line.contains("letter")) outbox_.push_back(line["letter"]);
  });
  sender_ = std::jthread([this](const std::stop_token& stop) { Deliver(stop); });
}

void Alerts::Save() {
  std::string text;
  const auto add = [&](const Json& line) { text += app::Dump(line) + "\n"; };
  // Without a webhook nothing is saved, so that one that is set later gets every open problem.
  if (!project_.snapshot()->settings.webhook.empty()) {
    add({{"format", kAlertsFormat}, {"heard", last_seen_}});
    for (const auto& [event, table] : reported_)
      add({{"format", kAlertsFormat}, {"event", event}, {"table", table}});
    for (const std::string& notification : outbox_)
      add({{"format", kAlertsFormat}, {"letter", notification}});
  }
  if (text == std::exchange(saved_, text)) return;
  if (const Status put = state_->Put(kAlertsFile, text); !put) {
    log_("alerts may be missed or repeated after a restart: " + put.error().message);
  }
}

void Alerts::Report(const std::string& event, const Findings& findings) {
  const std::scoped_lock lock(mutex_);
  PostChanges(event, findings);
  Save();
}

void Alerts::FollowHistory() {
  const std::scoped_lock lock(mutex_);
  std::vector<app::PastRun> runs;
  bool from_top = false;
  history_.Read([&] { from_top = true; },
                [&](app::PastRun run) { runs.push_back(std::move(run)); });
  const auto seen = std::ranges::find(runs, last_seen_, NameOfRun);
  const bool lost = from_top && seen == runs.end();
  if (!runs.empty()) last_seen_ = NameOfRun(runs.back());
  if (seen != runs.end()) runs.erase(runs.begin(), seen + 1);
  for (app::PastRun& run : history_.TakeKilled()) {
    run.error = "its run was killed";
    runs.push_back(std::move(run));
  }
  if (runs.empty()) return;
  std::erase_if(runs, [](const app::PastRun& run) {
    return run.status == app::kLocked || run.status == app::kInterrupted;
  });
  if (lost) runs = LastOfEachTable(runs, *project_.snapshot());
  ReportRuns(runs);
  Save();
}

void Alerts::ReportRuns(const std::vector<app::PastRun>& runs) {
  Findings findings;
  for (const app::PastRun& run : runs) {
    // A server reports its own runs, and their failures only once the retries are spent.
    if (run.served) continue;
    if (findings.contains(run.table)) PostChanges("failed", std::exchange(findings, {}));
    findings[run.table] = run.error.transform(
        [&](const std::string& error) { return WithCommand(error, run.remedy, run.table); });
  }
  PostChanges("failed", findings);
}

void Alerts::PostChanges(const std::string& event, const Findings& findings) {
  Findings begun;
  Findings over;
  for (const auto& [table, problem] : findings) {
    if (problem && reported_.emplace(event, table).second) begun.emplace(table, problem);
    if (!problem && reported_.erase({event, table}) > 0) over.emplace(table, problem);
  }
  if (!begun.empty()) Post(event, begun);
  if (!over.empty()) Post(event == "stale" ? "fresh" : "recovered", over);
}

void Alerts::Post(const std::string& event, const Findings& news) {
  const auto in_use = project_.snapshot();
  const worker::ProjectSnapshot& snapshot = *in_use;
  // A model may have failed only because a copied table did, so that one is named.
  const auto copied = std::ranges::find_if(
      news, [&](const auto& finding) { return snapshot.IsCopied(finding.first); });
  const auto& [first, problem] = copied != news.end() ? *copied : *news.begin();
  const std::string text = Format("{}: {}{}{}", event, first,
                                  news.size() > 1 ? Format(" and {} more", news.size() - 1) : "",
                                  problem ? ": " + *problem : "");
  log_(text);
  if (snapshot.settings.webhook.empty()) return;
  const std::string name = ProjectName(snapshot.project);
  // Chat services read `text` as markup, in which these would let a source's words call everyone.
  const std::string plain = ReplaceAll(ReplaceAll(text, "<", "‹"), ">", "›");
  const Json body = {{"format", 1},
                     {"event", event},
                     {"project", name},
                     {"profile", snapshot.project.profile()},
                     {"at", FormatTimestamp(Now())},
                     {"text", Format("spile {}: {}", name, plain)},
                     {"tables", app::JsonArray(news, [](const auto& finding) {
                        return Json{{"table", finding.first}, {"problem", finding.second}};
                      })}};
  if (outbox_.size() == kMaxOutbox) outbox_.pop_front();
  outbox_.push_back(app::Dump(body));
  posted_.notify_one();
}

void Alerts::Deliver(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [&] { return !outbox_.empty(); }) && !stop.stop_requested()) {
    const std::string notification = outbox_.front();
    lock.unlock();
    const auto snapshot = project_.snapshot();
    const Secret& url = snapshot->settings.webhook;
    const Status sent = url.empty() ? Status()
                                    : CallWebhook(url, snapshot->project.StateFolder() + "/serve",
                                                  notification, {stop});
    if (!sent && stop.stop_requested()) return;
    if (!sent) log_("the webhook was not told: " + sent.error().message);
    const bool again = !sent && sent.error().kind == ErrorKind::kUnavailable;
    if (again) std::ignore = Context{stop}.Sleep(snapshot->settings.retry_after);
    lock.lock();
    if (!again && outbox_.front() == notification) outbox_.pop_front();
    Save();
  }
}

}  // namespace spile::scheduler
