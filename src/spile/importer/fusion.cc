#include <algorithm>

#include "spile/importer/pipelines.h"

namespace spile::importer {
namespace {

/// What a macro such as `${name}` or `${secure(name)}` stands for.
std::string MacroValue(const std::string& macro, const std::string& pipeline, Session& session) {
  if (macro.starts_with("logicalStartTime")) return session.unknowns.RunTime();
  const bool secure = macro.starts_with("secure(") && macro.ends_with(')');
  if (macro.contains("${") || (!secure && macro.contains('('))) {
    return session.unknowns.Opaque("a macro that spile does not evaluate");
  }
  const Value declaration = Value::Map({Value::Text(secure ? "secure" : "").Named("type")})
                                .Named(secure ? macro.substr(7, macro.size() - 8) : macro);
  return session.Parameter(declaration, {}, pipeline).text;
}

Value ExpandMacros(const Value& properties, const std::string& pipeline, Session& session) {
  std::vector<Value> expanded;
  for (Value property : properties.items()) {
    std::string_view rest = property.text;
    std::string text;
    for (size_t at = rest.find("${"); at != std::string_view::npos; at = rest.find("${")) {
      const size_t end = rest.find('}', at);
      if (end == std::string_view::npos || !session.Spend(4096, property)) break;
      text += rest.substr(0, at);
      text += MacroValue(std::string(rest.substr(at + 2, end - at - 2)), pipeline, session);
      rest.remove_prefix(end + 1);
    }
    property.text = text.append(rest);
    expanded.push_back(std::move(property));
  }
  return Value::Map(std::move(expanded));
}

SourceDraft ReadAribaConnection(Service& service, ActivityContext& context) {
  Options& options = service.options;
  options.Ignore({"useConnection", "connection"});
  SourceDraft source{service.name};
  Yaml& settings = source.settings;
  const std::string url = options.Text("baseURL");
  const std::string token_url = options.Text("tokenURL");
  const std::string client = options.Text("clientId");
  settings.Set("type", "ariba");
  context.SetNeeded(settings, "url", url, service);
  context.SetNeeded(settings, "token_url", token_url, service);
  context.SetNeeded(settings, "realm", options.Text("realm"), service);
  const std::string system = options.Text("systemType");
  context.SetNeeded(settings, "environment", Lower(system) == "prod" ? "production" : system,
                    service);
  context.SetNeeded(settings, "client_id", client, service);
  context.SetSecret(settings, "client_secret", "clientSecret", service, client);
  context.SetSecret(settings, "api_key", "apiKey", service, client);
  context.OfferInsecureHttp(settings, url);
  context.OfferInsecureHttp(settings, token_url);
  return source;
}

void ReadAribaDates(Service& service, TableDraft& table, ActivityContext& context) {
  const std::string from = service.options.Text("fromDate");
  const std::string to = service.options.Text("toDate");
  const auto moves = [&](const std::string& date) {
    return std::ranges::contains(context.unknowns().In(date), Unknown::Kind::kNow, &Unknown::kind);
  };
  if (moves(from)) {
    table.keys.emplace_back("mode", Yaml::Text("incremental"));
    const std::string first = context.VariableFor(service, "from", ": the first day to read");
    table.keys.emplace_back("from", context.Write("fromDate", first));
    context.Note("Its dates moved with each run. spile keeps its own position, and merges by key.");
  } else if (from.empty()) {
    table.keys.emplace_back("from", Yaml::Text("2021-12-01").Disable());
    context.Note("It has no dates. If the view template filters by date, set `from`.");
  } else {
    table.keys.emplace_back("from", context.Write("fromDate", from));
  }
  if (!to.empty() && !moves(to)) table.keys.emplace_back("to", context.Write("toDate", to));
}

class FusionPipeline {
 public:
  FusionPipeline(const Resource& pipeline, Draft& draft, Session& session)
      : name_(pipeline.name), config_(pipeline.properties), draft_(draft), session_(session) {}

  void Translate() {
    for (const Value& link : config_["connections"].items()) {
      for (const Value* end : {&link["from"], &link["to"]}) {
        if (StageCalled(end->text) != nullptr) continue;
        session_.Stop("{}: the pipeline has no stage '{}'", link.Place(), Abbreviate(end->text));
      }
    }
    std::set<const Value*> replaced;
    for (const Value& stage : config_["stages"].items()) {
      if (!session_.status()) return;
      if (!stage.children) continue;
      const size_t entry = EntryOf(stage);
      if (IsSource(stage) && stage["plugin"]["name"].Is("Ariba")) {
        TranslateSource(stage, entry, replaced);
      } else if (IsSource(stage)) {
        session_.Record(entry, Outcome::kNotTranslated,
                        {"Of Data Fusion's sources, spile takes only Ariba."});
      }
    }
    for (const Value* steps : {&config_["stages"], &config_["postActions"]}) {
      for (const Value& stage : steps->items()) {
        if (IsSource(stage) || !stage.children) continue;
        const bool lake = replaced.contains(&stage);
        session_.Record(EntryOf(stage), lake ? Outcome::kTranslated : Outcome::kNotTranslated,
                        {lake ? "The project's lake takes its place."
                              : "spile has no such stage. A model can shape the copied tables."});
      }
    }
  }

 private:
  static bool IsSource(const Value& stage) {
    return Lower(stage["plugin"]["type"].text).ends_with("source");
  }
  static bool IsSink(const Value& stage) { return stage["plugin"]["type"].Is("batchsink"); }

  size_t EntryOf(const Value& stage) {
    return session_.EntryFor(stage, {.pipeline = name_,
                                     .name = stage["name"].text,
                                     .type = stage["plugin"]["name"].text,
                                     .copies = IsSource(stage) || IsSink(stage)});
  }

  const Value* StageCalled(const std::string& name) {
    const auto stages = config_["stages"].items();
    if (!session_.Spend(64 * std::ssize(stages), config_)) return nullptr;
    const auto found = std::ranges::find_if(
        stages, [&](const Value& stage) { return stage["name"].text == name; });
    return found == stages.end() ? nullptr : &*found;
  }

  /// An export has a schedule whether or not it was ever switched on, and each run spends quota.
  Timetable ReadTimetable(ActivityContext& context) const {
    const std::string rule(Trim(config_["schedule"].text));
    if (rule.empty()) return {};
    context.Note(
        "The export does not say whether its schedule is on, so that is written as a comment.");
    return {.stopped = {rule}};
  }

  void TranslateSource(const Value& stage, size_t entry, std::set<const Value*>& replaced) {
    ActivityContext context(session_);
    std::vector<const Value*> sinks;
    Names places;
    const Value* transform = nullptr;
    session_.Spend(64 * std::ssize(config_["connections"].items()), stage);
    for (const Value& link : config_["connections"].items()) {
      const Value* next =
          link["from"].text == stage["name"].text ? StageCalled(link["to"].text) : nullptr;
      if (next != nullptr && IsSink(*next)) {
        sinks.push_back(next);
        places.push_back(Format("{} ({})", (*next)["name"].text, (*next)["plugin"]["name"].text));
      } else if (next != nullptr) {
        transform = next;
      }
    }
    if (sinks.empty() && transform != nullptr) {
      context.Refuse(
          "Its rows pass through {}, which may filter or change them. Remove that "
          "stage from the file to copy them as they are.",
          Abbreviate((*transform)["name"].text));
    }
    const Value& properties = stage["plugin"]["properties"];
    const std::string& connection = properties["connection"].text;
    Service service{.name = "ariba",
                    .options = Options(ExpandMacros(properties, name_, session_)),
                    .identity = connection + properties["realm"].text + properties["baseURL"].text};
    TableDraft table{.job = name_,
                     .timetable = ReadTimetable(context),
                     .type_mapping = "data-fusion",
                     .source = ReadAribaConnection(service, context),
                     .was = places.empty() ? "a sink, for it had none" : Join(places, " and ")};
    const std::string view = service.options.Text("viewTemplateName");
    const std::string reference = service.options.Text("referenceName");
    if (view.empty()) context.Refuse("It names no view template.");
    table.name = session_.unknowns.Show(HasUnknowns(view) ? reference : view);
    table.object = context.ProjectText("view template", view);
    ReadAribaDates(service, table, context);
    if (!service.options.Take("schema").IsBlank()) {
      context.Note("schema is not needed: spile asks Ariba for it, and copies every field.");
    }
    context.ReportUnused(service.options, /*may_filter=*/true);
    if (draft_.TryAdd(std::move(table), entry, context)) replaced.insert_range(sinks);
  }

  const std::string& name_;
  const Value& config_;
  Draft& draft_;
  Session& session_;
};

}  // namespace

void TranslateFusionPipeline(const Resource& pipeline, Draft& draft, Session& session) {
  FusionPipeline(pipeline, draft, session).Translate();
}

}  // namespace spile::importer
