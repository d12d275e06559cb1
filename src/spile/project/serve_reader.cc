#include "spile/project/serve_reader.h"

#include "spile/core/redaction.h"
#include "spile/http/url.h"
#include "spile/project/budget_reader.h"
#include "spile/project/project.h"

namespace spile::project {

KeyList SqlLimits::Keys() {
  KeyList keys;
  keys.Duration("time", time, 1, kMaxServeSpan).Help("Such as `5m`.");
  keys.Parsed("memory", bytes, ParseMemory).Help("Such as `512MB` or `4GB`.");
  return keys;
}

Secret ReadWebhook(const Node& node, Reader& reader) {
  const auto text = reader.Text(&node, settings::SecretsInUrl);
  if (!text) return {};
  const auto url = http::ParseUrl(Trim(*text));
  if (!url || !(url->origin.starts_with("https:") || url->IsLoopback())) {
    reader.Reject(node, "'webhook' must be an https URL, or an http one on this machine");
  }
  if (!url || !reader.in_use()) return {};
  // The key is often a part of the path, which a reply may name alone.
  constexpr size_t kMinKeyInPath = 12;
  for (const std::string& part : Split(url->path, '/')) {
    if (part.size() >= kMinKeyInPath) HideAs(part, kStars);
  }
  return Secret(std::string(Trim(*text)));
}

Result<ServeSettings> ReadServeSettings(const Project& project, Pass pass) {
  Reader reader(project.folder(), pass);
  return reader.Finish(settings::ReadMap<ServeSettings>(project.Section("serve"), reader));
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

}  // namespace spile::project
