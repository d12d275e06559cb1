#include <algorithm>

#include "spile/importer/activities.h"
#include "spile/importer/datasets.h"
#include "spile/importer/pipelines.h"
#include "spile/settings/files.h"

namespace spile::importer {
namespace {

/// Adds the pipelines that `trigger` starts to `starts`. Triggers that pass the same parameters
/// share one.
void AddStarts(const Resource& trigger, const Value& times, const Bundle& bundle, Session& session,
               std::vector<Start>& starts) {
  const Value& properties = trigger.properties;
  const size_t entry =
      session.EntryFor(properties, {.name = trigger.name, .type = properties["type"].text});
  const auto uses = properties.Has("pipeline") ? std::span(&properties["pipeline"], 1)
                                               : properties["pipelines"].items();
  if (uses.empty()) return session.Record(entry, Outcome::kNotNeeded, {"It starts no pipeline."});
  ActivityContext context(session);
  const auto translated = TranslateTrigger(properties, context);
  if (!translated) session.Record(entry, Outcome::kNotTranslated, {translated.error().message});
  const Scope scope = [&](const std::string& name, std::span<const Value>) {
    return name == "trigger" ? std::optional(times) : std::nullopt;
  };
  for (const Value& use : uses) {
    const auto pipeline = bundle.Find(Resource::Kind::kPipeline, use["pipelineReference"]);
    if (!pipeline) {
      session.Record(entry, Outcome::kNotTranslated, {pipeline.error().message});
      continue;
    }
    const Value given = Resolve(use["parameters"], scope, session, context.notes());
    const Value parameters = given.IsBlank() ? Value() : given;
    session.Spend(std::ssize(starts) * 64, use);
    auto start = std::ranges::find_if(starts, [&](const Start& other) {
      return other.pipeline == *pipeline && other.parameters.ToText() == parameters.ToText();
    });
    if (start == starts.end()) start = starts.insert(start, {*pipeline, parameters});
    if (!translated) continue;
    Timetable& timetable = start->timetable;
    AddMissing(translated->running ? timetable.running : timetable.stopped, {&translated->rule, 1});
    session.Record(entry, Outcome::kTranslated,
                   {Format("For the tables of {}, it is the schedule \"{}\".",
                           Abbreviate((*pipeline)->name), translated->rule)});
    session.Record(entry, Outcome::kTranslated, context.notes());
  }
}

void AddExecuted(const Value& activities, const Bundle& bundle,
                 std::set<const Resource*>& executed) {
  for (const Value& activity : activities.items()) {
    if (activity["type"].Is("ExecutePipeline")) {
      executed.insert(bundle.Find(Resource::Kind::kPipeline, activity["typeProperties"]["pipeline"])
                          .value_or(nullptr));
    }
    for (const Value* branch : BranchesOf(activity)) AddExecuted(*branch, bundle, executed);
  }
}

/// One side of one of a copy job's activities. `shared` is that side of the whole job.
Dataset CopyJobDataset(const Value& shared, const Value& own, const std::string& job) {
  const Value& connection = shared["connectionSettings"];
  const Value& settings = connection["typeProperties"];
  const std::string type = shared["type"].text;
  Dataset dataset{.name = type,
                  .type = type,
                  .activity = Options(own),
                  .options = Options(own["datasetSettings"]),
                  .service = {.name = connection["type"].IsBlank() ? type : connection["type"].text,
                              .type = settings.IsBlank() ? "" : connection["type"].text,
                              .options = Options(settings),
                              .identity = job + connection.ToText()}};
  dataset.activity.Take("datasetSettings");
  return dataset;
}

}  // namespace

void TranslateFactory(const Bundle& bundle, Draft& draft, Session& session) {
  std::vector<Start> starts;
  const Value times = TriggerValues(session);
  for (const Resource* trigger : bundle.All(Resource::Kind::kTrigger)) {
    AddStarts(*trigger, times, bundle, session, starts);
  }
  const auto pipelines = bundle.All(Resource::Kind::kPipeline);
  std::set<const Resource*> executed;
  for (const Resource* pipeline : pipelines) {
    AddExecuted(pipeline->properties["activities"], bundle, executed);
  }
  std::set<const Resource*> entered;
  for (const Start& start : starts) WalkPipeline(start, bundle, draft, session, entered);
  // Then those that are started by hand, and last those that only execute each other.
  std::map<std::string, int> name_counts;
  for (const Resource* pipeline : pipelines) ++name_counts[pipeline->name];
  std::map<std::string, const Resource*> walked;
  for (const bool last : {false, true}) {
    for (const Resource* pipeline : pipelines) {
      if (!session.status()) return;
      const std::string text =
          name_counts[pipeline->name] > 1 ? bundle.WholeText(*pipeline) : pipeline->name;
      if (!session.Spend(std::ssize(text), pipeline->properties)) return;
      const auto [first, fresh] = walked.emplace(text, pipeline);
      if (first->second != pipeline && !last) {
        session.report.notes.push_back(Format("{} repeats the pipeline at {}, and is left out",
                                              pipeline->properties.Place(),
                                              first->second->properties.Place()));
      }
      if (first->second != pipeline || entered.contains(pipeline)) continue;
      if (last || !executed.contains(pipeline)) {
        WalkPipeline({pipeline}, bundle, draft, session, entered);
      }
    }
  }
}

void TranslateCopyJob(const Resource& job, Draft& draft, Session& session) {
  const Value& shared = job.properties["properties"];
  for (const Value& activity : job.properties["activities"].items()) {
    const Value& own = activity["properties"];
    if (!own.children || !session.Spend(4096, activity)) continue;
    CopyActivity copy{CopyJobDataset(shared["source"], own["source"], job.name),
                      CopyJobDataset(shared["destination"], own["destination"], job.name),
                      Options(own)};
    const Value& table = copy.to.options.all()["table"];
    const size_t entry =
        session.EntryFor(activity, {.pipeline = job.name,
                                    .name = (table.IsBlank() ? activity["id"] : table).text,
                                    .type = "Copy",
                                    .copies = true});
    ActivityContext context(session);
    if (const std::string foreign = WhyNotSap(copy.from); !foreign.empty())
      context.Refuse("{}", foreign);
    copy.options.Ignore({"source", "destination", "typeConversionSettings"});
    for (const Value& column : copy.from.activity.Take("changeDataSettings")["columns"].items()) {
      copy.watermarks.push_back(column["name"].text);
    }
    if (!shared["jobMode"].Is("Batch") && copy.watermarks.empty()) {
      context.Refuse("It copies changes, but names no column that shows them.");
    }
    Options whole_job(shared);
    whole_job.Ignore({"jobMode", "source", "destination", "policy"});
    context.ReportUnused(whole_job);
    TableDraft translated = TranslateCopy(copy, context).table;
    translated.job = job.name;
    draft.TryAdd(std::move(translated), entry, context);
  }
  const std::string& file = *job.properties.file;
  if (const std::string schedules = file.substr(0, file.rfind('/') + 1) + ".schedules";
      settings::Exists(schedules)) {
    session.report.notes.push_back(schedules + " is not translated; give the job a `schedule`");
  }
}

}  // namespace spile::importer
