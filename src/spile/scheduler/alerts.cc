#include "spile/scheduler/alerts.h"

#include <algorithm>
#include <ranges>

#include "spile/app/json.h"
#include "spile/core/calendar.h"
#include "spile/http/client.h"
#include "spile/http/url.h"
#include "spile/worker/status_task.h"

namespace spile::app {
namespace {

constexpr size_t kMaxLetters = 100;
constexpr char kAlertsFile[] = "alerts.jsonl";
constexpr int64_t kAlertsFormat = 1;

std::string NameOfRun(const PastRun& run) { return Format("{} {}", run.table, run.started); }

/// All that is news of a history in which the place of the last server is lost.
std::vector<PastRun> LastOfEachTable(const std::vector<PastRun>& runs, const Edition& edition) {
  std::set<std::string> tables;
  for (const ServedJob& job : edition.jobs) tables.insert_range(job.tables);
  std::vector<PastRun> last;
  for (const PastRun& run : std::views::reverse(runs)) {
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

Alerts::Alerts(const LiveProject& project, std::shared_ptr<Storage> state, Log log)
    : project_(project),
      state_(std::move(state)),
      log_(std::move(log)),
      history_(project.edition()->project.StateFolder()),
      saved_(state_->Read(kAlertsFile).value_or("")) {
  for (const std::string& line : Split(saved_, '\n')) {
    auto members = ParseFlatJson(line).value_or(std::map<std::string, std::string>());
    if (ParseInteger(members["format"]) != kAlertsFormat) continue;
    if (members.contains("heard")) heard_ = members["heard"];
    if (members.contains("event")) reported_.emplace(members["event"], members["table"]);
    if (members.contains("letter")) letters_.push_back(members["letter"]);
  }
  courier_ = std::jthread([this](const std::stop_token& stop) { Deliver(stop); });
}

void Alerts::Save() {
  std::string text;
  const auto add = [&](Json::Members members) {
    members.insert(members.begin(), {"format", kAlertsFormat});
    text += Json::Object(members).text() + "\n";
  };
  // A webhook that is set later has yet to hear what is wrong.
  if (!project_.edition()->settings.webhook.empty()) {
    add({{"heard", heard_}});
    for (const auto& [event, table] : reported_) add({{"event", event}, {"table", table}});
    for (const std::string& letter : letters_) add({{"letter", letter}});
  }
  if (text == std::exchange(saved_, text)) return;
  if (const Status put = state_->Put(kAlertsFile, text); !put) {
    log_("alerts may be missed or repeated after a restart: " + put.error().message);
  }
}

void Alerts::Report(const std::string& event, const Findings& findings) {
  const std::scoped_lock lock(mutex_);
  Judge(event, findings);
  Save();
}

void Alerts::FollowHistory() {
  const std::scoped_lock lock(mutex_);
  std::vector<PastRun> runs;
  bool from_top = false;
  history_.Read([&] { from_top = true; }, [&](PastRun run) { runs.push_back(std::move(run)); });
  const auto heard = std::ranges::find(runs, heard_, NameOfRun);
  const bool lost = from_top && heard == runs.end();
  if (!runs.empty()) heard_ = NameOfRun(runs.back());
  if (heard != runs.end()) runs.erase(runs.begin(), heard + 1);
  for (PastRun& run : history_.TakeKilled()) {
    run.error = "its run was killed";
    runs.push_back(std::move(run));
  }
  if (runs.empty()) return;
  std::erase_if(
      runs, [](const PastRun& run) { return run.status == kLocked || run.status == kInterrupted; });
  if (lost) runs = LastOfEachTable(runs, *project_.edition());
  JudgeRuns(runs);
  Save();
}

void Alerts::JudgeRuns(const std::vector<PastRun>& runs) {
  Findings findings;
  for (const PastRun& run : runs) {
    // A server reports its own runs, and their failures only once the retries are spent.
    if (run.served) continue;
    if (findings.contains(run.table)) Judge("failed", std::exchange(findings, {}));
    findings[run.table] = run.error;
  }
  Judge("failed", findings);
}

void Alerts::Judge(const std::string& event, const Findings& findings) {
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
  const auto in_use = project_.edition();
  const Edition& edition = *in_use;
  // A model may only have failed for want of a copied table, which then tells the cause.
  const auto copied = std::ranges::find_if(news, [&](const auto& finding) {
    const auto job = edition.Job(ParseTableName(finding.first).job);
    return job && !(*job)->is_model;
  });
  const auto& [first, problem] = copied != news.end() ? *copied : *news.begin();
  const std::string text = Format("{}: {}{}{}", event, first,
                                  news.size() > 1 ? Format(" and {} more", news.size() - 1) : "",
                                  problem ? ": " + *problem : "");
  log_(text);
  if (edition.settings.webhook.empty()) return;
  const std::string name = ProjectName(edition.project);
  // Chat services read `text` as markup, in which these would let a source's words call everyone.
  const std::string plain = ReplaceAll(ReplaceAll(text, "<", "‹"), ">", "›");
  const Json body =
      Json::Object({{"format", int64_t{1}},
                    {"event", event},
                    {"project", name},
                    {"profile", edition.project.profile()},
                    {"at", FormatTimestamp(Now())},
                    {"text", Format("spile {}: {}", name, plain)},
                    {"tables", Json::Array(news, [](const auto& finding) {
                       return Json::Object({{"table", finding.first}, {"problem", finding.second}});
                     })}});
  if (letters_.size() == kMaxLetters) letters_.pop_front();
  letters_.push_back(body.text());
  posted_.notify_one();
}

void Alerts::Deliver(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [&] { return !letters_.empty(); }) && !stop.stop_requested()) {
    const std::string letter = letters_.front();
    lock.unlock();
    const auto edition = project_.edition();
    const Secret& url = edition->settings.webhook;
    const Status sent =
        url.empty() ? Status()
                    : CallWebhook(url, edition->project.StateFolder() + "/serve", letter, {stop});
    if (!sent && stop.stop_requested()) return;
    if (!sent) log_("the webhook was not told: " + sent.error().message);
    const bool again = !sent && sent.error().kind == ErrorKind::kUnavailable;
    if (again) std::ignore = Context{stop}.Sleep(edition->settings.retry_after);
    lock.lock();
    if (!again && letters_.front() == letter) letters_.pop_front();
    Save();
  }
}

}  // namespace spile::app
