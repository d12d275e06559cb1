#include "spile/project/serve_reader.h"

#include "spile/core/redaction.h"
#include "spile/http/url.h"
#include "spile/project/project.h"

namespace spile::project {
namespace {

std::optional<Micros> ReadSpan(const Node* node, Reader& reader) {
  const auto span = reader.Duration(node);
  if (span && (*span == 0 || *span > 366 * kDay)) {
    reader.RejectValue(*node, "it must be above zero, and at most 366d");
  }
  return span;
}

std::optional<int64_t> ReadMemory(const Node* node, Reader& reader) {
  const auto text = reader.Text(node);
  if (!text) return std::nullopt;
  const std::string size = Lower(ReplaceAll(*text, " ", ""));
  const int shift = size.ends_with("gb") ? 30 : size.ends_with("mb") ? 20 : 0;
  const int64_t number = ParseInteger(size.substr(0, size.size() - 2)).value_or(0);
  if (shift > 0 && number > 0 && number < 1'000'000 && number << shift >= 128 << 20) {
    return number << shift;
  }
  reader.RejectValue(*node, "it takes a size of at least 128MB, such as 512MB or 4GB");
  return std::nullopt;
}

void ReadSqlLimits(const Node* node, Reader& reader, SqlLimits& limits) {
  if (node == nullptr) return;
  reader.Expect(*node, {"time", "memory"});
  limits.time = ReadSpan(node->Find("time"), reader).value_or(limits.time);
  limits.bytes = ReadMemory(node->Find("memory"), reader).value_or(limits.bytes);
}

Secret ReadWebhook(const Node* node, Reader& reader) {
  const auto text = reader.Text(node);
  if (!text) return {};
  const auto url = http::ParseUrl(Trim(*text));
  if (!url || !(url->origin.starts_with("https:") || url->IsLoopback())) {
    reader.Reject(*node, "'webhook' must be an https URL, or an http one on this machine");
  }
  if (!url || !reader.in_use()) return {};
  // The key is often a part of the path, which a reply may name alone.
  constexpr size_t kMinKeyInPath = 12;
  for (const std::string& part : Split(url->path, '/')) {
    if (part.size() >= kMinKeyInPath) HideAs(part, kStars);
  }
  return Secret(std::string(Trim(*text)));
}

}  // namespace

Result<ServeSettings> ReadServeSettings(const Project& project, Pass pass) {
  Reader reader(project.folder(), pass);
  const Node& serve = project.Section("serve");
  reader.Expect(serve, {"parallel_jobs", "retries", "retry_after", "max_age", "webhook",
                        "query_limits", "model_limits"});
  ServeSettings settings{.max_age = ReadSpan(serve.Find("max_age"), reader),
                         .webhook = ReadWebhook(serve.Find("webhook"), reader)};
  settings.parallel_jobs = static_cast<int>(
      reader.Integer(serve.Find("parallel_jobs"), 1, 64).value_or(settings.parallel_jobs));
  settings.retries =
      static_cast<int>(reader.Integer(serve.Find("retries"), 0, 10).value_or(settings.retries));
  settings.retry_after = ReadSpan(serve.Find("retry_after"), reader).value_or(settings.retry_after);
  ReadSqlLimits(serve.Find("query_limits"), reader, settings.query);
  ReadSqlLimits(serve.Find("model_limits"), reader, settings.model);
  return reader.Finish(std::move(settings));
}

schedule::Schedule ReadSchedule(const Node* node, Reader& reader) {
  schedule::Schedule schedule;
  const auto add = [&](Node rule) {
    rule.key = "schedule";
    const auto text = reader.Text(&rule);
    const Status added = text ? schedule.Add(*text) : Status();
    if (!added) reader.RejectValue(rule, added.error().message);
  };
  if (node == nullptr) return schedule;
  if (node->kind != Node::Kind::kList) add(*node);
  for (const Node& rule : node->children) add(rule);
  return schedule;
}

Status CheckServing(const Project& project) {
  SPILE_TRY(ReadServeSettings(project, Pass::kCheck));
  Reader reader(project.folder(), Pass::kCheck);
  for (const Node& job : project.Section("jobs").children) {
    ReadSchedule(job.Find("schedule"), reader);
  }
  return reader.status();
}

}  // namespace spile::project
