#include "spile/app/explore/explore.h"
#include "spile/app/reports/reports.h"
#include "spile/read/lookup.h"
#include "spile/sql/parse.h"
#include "spile/worker/handlers.h"
#include "spile/worker/rows.h"

namespace spile::server {
namespace {

template <auto Check>
Result<Json> TestConnection(const Inquiry& inquiry) {
  SPILE_ASSIGN(const bool resend, inquiry.body.Flag("resend"));
  const app::ConnectionCheck check = Check(
      inquiry.workspace, inquiry.name, resend ? Retest::kAlways : Retest::kIfChanged,
      [](std::string_view, std::string_view) {}, inquiry.context);
  return Json::Object(
      {{"ok", check.status.has_value()},
       {"rejected", !check.status && check.status.error().kind == ErrorKind::kLogonRejected},
       {"passed", app::StepsJson(check.passed)},
       {"error", check.status ? Json() : Json(Redact(check.status.error().message))}});
}

Result<Json> SearchSource(const Inquiry& inquiry) {
  constexpr size_t kMax = 500;
  SPILE_ASSIGN(const std::string pattern, inquiry.body.Text("pattern", ""));
  SPILE_ASSIGN(const auto found,
               app::ListObjects(inquiry.workspace, inquiry.name, pattern, inquiry.context));
  const Json objects =
      Json::Array(std::span(found).first(std::min(kMax, found.size())), [](const Listing& item) {
        return Json::Object({{"name", item.name}, {"kind", item.kind}, {"label", item.label}});
      });
  return Json::Object({{"objects", objects}, {"truncated", found.size() > kMax}});
}

Result<std::shared_ptr<SourceObject>> OpenObject(const Inquiry& inquiry) {
  ObjectSettings settings;
  SPILE_ASSIGN(settings.name, inquiry.body.Text("object"));
  if (const Node* parameters = inquiry.body.Find("parameters")) {
    if (parameters->kind != Node::Kind::kMap) {
      return Fail(ErrorKind::kUsage, "'parameters' must be an object");
    }
    for (const Node& entry : parameters->children) settings.parameters[entry.key] = entry.text;
  }
  SPILE_ASSIGN(const auto source, inquiry.workspace.OpenSource(inquiry.name));
  return source->Open(settings, inquiry.context);
}

Result<Condition> WhereOf(const Inquiry& inquiry) {
  SPILE_ASSIGN(const std::string where, inquiry.body.Text("where", ""));
  return Trim(where).empty() ? Condition() : sql::ParseCondition(where);
}

Json WatermarkJson(const std::string& written) {
  const auto map = written.starts_with('{') ? project::ParseYaml(written, "") : Node();
  const bool pair = map && map->kind == Node::Kind::kMap;
  Names parts;
  for (const Node& part : map.value_or(Node()).children) parts.push_back(part.text);
  return Json::Object({{"label", pair ? Join(parts, " + ") : written},
                       {"value", pair ? ToJson(*map) : Json(written)}});
}

/// Its `join` is as a watermark takes it: a list where both call the columns alike.
Json ParentJson(const ParentLink& parent) {
  Json::Members pairs;
  for (size_t at = 0; at < parent.columns.size(); ++at) {
    pairs.emplace_back(parent.columns[at], parent.key[at]);
  }
  const Json join = parent.columns == parent.key ? Json(parent.key) : Json::Object(pairs);
  return Json::Object({{"object", parent.object}, {"join", join}});
}

Result<Json> DescribeSourceObject(const Inquiry& inquiry) {
  SPILE_ASSIGN(const auto object, OpenObject(inquiry));
  const Description& description = object->description();
  Json::Members members =
      app::DescriptionJson(description, Json::Array(UsableWatermarks(description), WatermarkJson));
  members.emplace_back("metered", description.capabilities.costs_quota);
  members.emplace_back("parents", Json::Array(description.parents, ParentJson));
  return Json::Object(members);
}

Result<Json> PreviewSourceObject(const Inquiry& inquiry) {
  Lookup lookup;
  SPILE_ASSIGN(lookup.columns, inquiry.body.List("columns"));
  SPILE_ASSIGN(lookup.where, WhereOf(inquiry));
  SPILE_ASSIGN(const int64_t limit, inquiry.body.Count("limit", 50, 1000));
  SPILE_ASSIGN(const auto object, OpenObject(inquiry));
  lookup.limit = limit + 1;
  return TakeRows(limit,
                  [&](const BatchSink& sink) {
                    return LookUpRows(*object, lookup, sink, inquiry.context);
                  })
      .transform(Json::Object);
}

Result<Json> CountSourceObject(const Inquiry& inquiry) {
  SPILE_ASSIGN(const Condition where, WhereOf(inquiry));
  SPILE_ASSIGN(const auto object, OpenObject(inquiry));
  SPILE_ASSIGN(const int64_t count, LookUpCount(*object, where, inquiry.context));
  return Json::Object({{"count", count}});
}

}  // namespace

std::vector<Question> ConnectionQuestions() {
  constexpr auto kRemote = Question::Kind::kRemote;
  const Names edit = {"definition", "revision", "resend"};
  return {
      {"POST sources/*/test", edit, kRemote, TestConnection<app::CheckSource>},
      {"POST destinations/*/test", edit, kRemote, TestConnection<app::CheckDestination>},
      {"POST sources/*/search", {"pattern"}, kRemote, SearchSource},
      {"POST sources/*/describe", {"object", "parameters"}, kRemote, DescribeSourceObject},
      {"POST sources/*/preview",
       {"object", "parameters", "columns", "where", "limit"},
       kRemote,
       PreviewSourceObject},
      {"POST sources/*/count", {"object", "parameters", "where"}, kRemote, CountSourceObject},
  };
}

}  // namespace spile::server
