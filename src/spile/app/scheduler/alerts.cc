#include "spile/app/scheduler/alerts.h"

#include <algorithm>

#include "spile/app/json.h"
#include "spile/app/scheduler/status_task.h"
#include "spile/core/calendar.h"
#include "spile/http/client.h"
#include "spile/http/url.h"

namespace spile::app {
namespace {

constexpr size_t kMostLetters = 100;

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

Alerts::Alerts(Log log)
    : log_(std::move(log)), courier_([this](const std::stop_token& stop) { Deliver(stop); }) {}

void Alerts::Report(const Edition& edition, const std::string& event, const Findings& findings) {
  const std::scoped_lock lock(mutex_);
  Findings begun;
  Findings over;
  for (const auto& [table, problem] : findings) {
    if (problem && reported_.emplace(event, table).second) begun.emplace(table, problem);
    if (!problem && reported_.erase({event, table}) > 0) over.emplace(table, problem);
  }
  if (!begun.empty()) Post(edition, event, begun);
  if (!over.empty()) Post(edition, event == "stale" ? "fresh" : "recovered", over);
}

void Alerts::Post(const Edition& edition, const std::string& event, const Findings& news) {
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
  if (letters_.size() == kMostLetters) letters_.pop_front();
  letters_.push_back(
      {edition.settings.webhook, edition.project.StateFolder() + "/serve", body.text()});
  posted_.notify_one();
}

void Alerts::Deliver(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [&] { return !letters_.empty(); }) && !stop.stop_requested()) {
    const Letter letter = std::move(letters_.front());
    letters_.pop_front();
    lock.unlock();
    const Status sent = CallWebhook(letter.url, letter.state_folder, letter.body, {stop});
    if (!sent) log_("the webhook was not told: " + sent.error().message);
    lock.lock();
  }
}

}  // namespace spile::app
