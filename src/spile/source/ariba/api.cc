#include "spile/source/ariba/api.h"

#include <algorithm>

#include "spile/http/url.h"
#include "spile/source/kit/json.h"

namespace spile::ariba {
namespace {

constexpr int64_t kMaxReplyBytes = 128 << 20;
constexpr int64_t kMaxArchiveBytes = 1 << 30;

bool Failed(const http::Response& response) { return response.status / 100 != 2; }

/// The HTTP client passes these replies on, because their headers count for the quota.
bool IsRefusal(const http::Response& response) {
  return response.status == 400 || response.status == 404 || response.status == 410 ||
         response.status == 429;
}

std::string Explain(const http::Response& response) {
  const Json reply = ParseJson(response.body);
  const Json& error = MemberOf(reply, "error").is_object() ? MemberOf(reply, "error") : reply;
  Names words = {TextAt(error, "code"), TextAt(error, "message")};
  std::erase(words, "");
  return Join(words, ": ");
}

/// Whether a job or its file has expired. Ariba does not document the status of these codes.
bool IsGone(const http::Response& response) {
  if (response.status == 404 || response.status == 410) return true;
  if (response.body.size() > 4096 || response.body.starts_with("PK")) return false;
  const std::string words = Lower(Explain(response));
  return words.starts_with("jobexpired") || words.starts_with("jobnotfound");
}

http::Request JsonRequest(std::string target) {
  return {.target = std::move(target),
          .headers = {{"Accept", "application/json"}},
          .max_bytes = kMaxReplyBytes};
}

std::unexpected<Error> Unexpected(std::string_view what, const std::string& body) {
  return Fail(ErrorKind::kMalformed, "Ariba's reply holds no {}: {}", what,
              Abbreviate(Redact(body)));
}

std::optional<int64_t> CountOf(const Json& json) {
  if (!json.is_number_unsigned()) return ParseInteger(TextOf(json));
  return std::min<uint64_t>(json.get<uint64_t>(), int64_t{1} << 50);
}

ViewTemplate TemplateOf(const Json& json) {
  ViewTemplate view{TextAt(json, "viewTemplateName"), TextAt(json, "documentType")};
  for (const Json& filter : MemberOf(json, "filterExpressions")) {
    const Json& preset = MemberOf(filter, "defaultValue");
    const bool shallow = std::ranges::all_of(preset, &Json::is_primitive);
    view.filters.push_back({TextAt(filter, "name"), TextAt(filter, "field"), TextAt(filter, "op"),
                            preset.is_null() || !shallow ? "" : Dump(preset)});
  }
  return view;
}

Json FiltersOf(const Selection& selection) {
  Json filters = Json::object();
  for (const auto& [name, value] : selection.filters) filters[name] = value;
  return filters;
}

std::string FilterText(const Selection& selection) {
  return selection.filters.empty() ? "" : Dump(FiltersOf(selection));
}

Result<Job> JobOf(const std::string& body) {
  const Json json = ParseJson(body);
  Job job{.id = TextAt(json, "jobId"), .status = TextAt(json, "status")};
  if (job.id.empty() || job.status.empty()) return Unexpected("job", body);
  const std::string status = Lower(job.status);
  if (status == "pending" || status == "processing" || status == "inprogress") return job;
  if (status != "completed" && status != "completedzerorecords") {
    job.state = status == "expired" ? Job::State::kGone : Job::State::kFailed;
    return job;
  }
  const auto records = CountOf(MemberOf(json, "currentPageRecordsCount"));
  if (!records && status == "completed") return Unexpected("count of records", body);
  job.state = Job::State::kDone;
  job.records = records.value_or(0);
  job.total = CountOf(MemberOf(json, "totalNumOfRecords")).value_or(0);
  job.next_token = TextAt(json, "pageToken");
  for (const Json& file : MemberOf(json, "files")) job.files.push_back(TextOf(file));
  return job;
}

}  // namespace

Result<std::shared_ptr<Api>> Api::Make(Settings settings) {
  SPILE_ASSIGN(const http::Url url, http::ParseUrl(settings.http.url));
  SPILE_ASSIGN(const http::Url tokens, http::ParseUrl(settings.http.token_url));
  if (tokens.path == "/") settings.http.token_url = tokens.origin + "/v2/oauth/token";
  settings.http.auth = http::Auth::kOAuth;
  settings.http.parameters.emplace_back("realm", settings.realm);
  std::string root = url.path;
  while (root.ends_with('/')) root.pop_back();
  if (!root.ends_with("/api")) root += "/api";
  SPILE_ASSIGN(auto client, http::Client::Make(settings.http, Explain));
  return std::make_shared<Api>(std::move(settings), std::move(client), std::move(root));
}

Api::Api(Settings settings, std::shared_ptr<http::Client> client, std::string root)
    : settings_(std::move(settings)), client_(std::move(client)), root_(std::move(root)) {}

std::string Api::Target(std::string_view service, std::string_view path,
                        const http::Fields& query) const {
  const Reporting reporting = settings_.reporting;
  const char* product = reporting == Reporting::kAnalytics     ? "analytics"
                        : reporting == Reporting::kProcurement ? "procurement"
                                                               : "sourcing";
  http::Fields fields = query;
  if (service == "view" && reporting == Reporting::kAnalytics) {
    fields.emplace_back("product", product);
  }
  std::erase_if(fields, [](const auto& field) { return field.second.empty(); });
  return http::WithParameters(Format("{}/{}-reporting-{}/v{}/{}/{}", root_, product, service,
                                     reporting == Reporting::kProcurement ? 2 : 1,
                                     settings_.sandbox ? "sandbox" : "prod", path),
                              fields);
}

Result<http::Response> Api::Send(Quota& quota, http::Request request, const Context& context) {
  request.headers.emplace_back("apiKey", settings_.api_key.Reveal());
  if (request.is_answer == nullptr) request.is_answer = IsRefusal;
  return quota.Spend([&] { return client_->Send(request, context); }, context);
}

std::unexpected<Error> Api::Refusal(const http::Response& response) const {
  const std::string words = Abbreviate(Redact(Explain(response)), 600);
  return Fail(response.status == 404 ? ErrorKind::kNotFound : ErrorKind::kRefused,
              "HTTP {} from {}{}{}", response.status, settings_.http.name,
              words.empty() ? "" : ": ", words);
}

Result<std::string> Api::Get(Quota& quota, std::string target, const Context& context) {
  SPILE_ASSIGN(http::Response response, Send(quota, JsonRequest(std::move(target)), context));
  if (Failed(response)) return Refusal(response);
  return std::move(response.body);
}

Result<std::optional<std::string>> Api::GetResult(http::Request request, const Context& context) {
  request.is_answer = [](const http::Response& reply) { return IsRefusal(reply) || IsGone(reply); };
  SPILE_ASSIGN(http::Response response, Send(results_, std::move(request), context));
  if (IsGone(response)) return std::nullopt;
  if (Failed(response)) return Refusal(response);
  return std::move(response.body);
}

Result<std::vector<ViewTemplate>> Api::Templates(const Context& context) {
  std::vector<ViewTemplate> views;
  for (Names tokens = {""};;) {
    SPILE_ASSIGN(
        const std::string body,
        Get(metadata_, Target("view", "viewTemplates", {{"pageToken", tokens.back()}}), context));
    const Json page = ParseJson(body);
    if (!MemberOf(page, "Records").is_array()) return Unexpected("view templates", body);
    for (const Json& view : MemberOf(page, "Records")) views.push_back(TemplateOf(view));
    const std::string token = TextAt(page, "PageToken");
    if (token.empty()) return views;
    if (Contains(tokens, token)) return Unexpected("new page token", body);
    tokens.push_back(token);
  }
}

Result<ViewTemplate> Api::Template(const std::string& name, const Context& context) {
  SPILE_ASSIGN(const std::string body,
               Get(metadata_, Target("view", "viewTemplates/" + http::Encode(name)), context));
  ViewTemplate view = TemplateOf(ParseJson(body));
  if (view.document_type.empty()) return Unexpected("view template", body);
  view.name = name;
  return view;
}

Result<FieldList> Api::Fields(const ViewTemplate& view, const Context& context) {
  const http::Fields query = {{"viewTemplateName", view.name}, {"includePrimaryKeys", "true"}};
  SPILE_ASSIGN(const std::string body, Get(metadata_, Target("view", "metadata", query), context));
  const Json reply = ParseJson(body);
  const Json* document = &reply;
  for (size_t i = 0; reply.is_array() && i < reply.size(); ++i) {
    if (MemberOf(reply[i], "documentType") == view.document_type) document = &reply[i];
  }
  if (!document->is_object()) return Unexpected("list of fields", body);
  FieldList fields;
  for (const Json& field : MemberOf(*document, "primaryKeys")) {
    fields.key.push_back(TextAt(field, "name"));
  }
  for (const Json& field : MemberOf(*document, "selectFields")) {
    fields.types[TextAt(field, "name")] = TextAt(field, "type");
  }
  return fields;
}

Result<std::string> Api::ViewSchema(const std::string& view, const Context& context) {
  const http::Fields query = {{"viewTemplateName", view}, {"jsonSchema", "true"}};
  return Get(metadata_, Target("view", "metadata", query), context);
}

Result<std::string> Api::DocumentSchema(const std::string& type, const Context& context) {
  const std::scoped_lock lock(mutex_);
  if (!document_schemas_.contains(type)) {
    const http::Fields query = {{"documentType", type}, {"jsonSchema", "true"}};
    SPILE_ASSIGN(document_schemas_[type],
                 Get(metadata_, Target("view", "metadata", query), context));
  }
  return document_schemas_[type];
}

Result<int64_t> Api::Count(const Selection& selection, const Context& context) {
  const std::string path = Format("views/{}/count", http::Encode(selection.view));
  SPILE_ASSIGN(
      const std::string body,
      Get(synchronous_, Target("details", path, {{"filters", FilterText(selection)}}), context));
  const auto count = CountOf(MemberOf(ParseJson(body), "TotalRecords"));
  if (!count) return Unexpected("count", body);
  return *count;
}

Result<RecordPage> Api::Records(const Selection& selection, const std::string& token,
                                const Context& context) {
  const http::Fields query = {{"filters", FilterText(selection)}, {"pageToken", token}};
  RecordPage page;
  SPILE_ASSIGN(page.body,
               Get(synchronous_, Target("details", "views/" + http::Encode(selection.view), query),
                   context));
  page.next_token = TextOf(MemberOf(ParseJson(page.body), "PageToken"));
  return page;
}

Result<Job> Api::Submit(const Selection& selection, const std::string& token,
                        const Context& context) {
  const Json body = {{"viewTemplateName", selection.view}, {"filters", FiltersOf(selection)}};
  http::Request request = JsonRequest(Target("job", "jobs", {{"pageToken", token}}));
  request.headers.emplace_back("Content-Type", "application/json");
  request.body = Dump(body);
  request.once = true;
  SPILE_ASSIGN(const http::Response response, Send(submissions_, std::move(request), context));
  if (!Failed(response)) return JobOf(response.body);
  auto refusal = Refusal(response);
  refusal.error().kind = token.empty() ? ErrorKind::kRefused : ErrorKind::kNotFound;
  return refusal;
}

Result<Job> Api::Poll(const std::string& job, const Context& context) {
  SPILE_ASSIGN(const auto body,
               GetResult(JsonRequest(Target("jobresult", "jobs/" + http::Encode(job))), context));
  return body ? JobOf(*body) : Job{job, Job::State::kGone};
}

Result<std::optional<std::string>> Api::Download(const std::string& job, const std::string& file,
                                                 const Context& context) {
  const std::string path = Format("jobs/{}/files/{}", http::Encode(job), http::Encode(file));
  return GetResult({.target = Target("jobresult", path), .max_bytes = kMaxArchiveBytes}, context);
}

}  // namespace spile::ariba
