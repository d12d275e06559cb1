#include <algorithm>

#include "spile/importer/activities.h"
#include "spile/importer/datasets.h"
#include "spile/importer/pipelines.h"

namespace spile::importer {
namespace {

constexpr size_t kMaxPipelineDepth = 16;

/// Whether an activity runs. Each reason is a sentence, or empty.
struct Reachability {
  std::string uncertain;  ///< Why it is unknown whether it runs, or how often.
  std::string never;

  Reachability Uncertain(const std::string& reason) const {
    return {uncertain.empty() ? reason : uncertain, never};
  }
  Reachability Never(const std::string& reason) const {
    return {uncertain, never.empty() ? reason : never};
  }
};

bool MentionsAny(std::string_view text, const Names& words) {
  const std::string lower = Lower(text);
  return std::ranges::any_of(words, [&](const std::string& word) { return lower.contains(word); });
}

/// Whether names or queries within `value` mention a watermark. Column lists and sinks are ignored,
/// since most tables have a `Last...` column.
bool MentionsWatermark(const Value& value) {
  if (Contains(Names{"translator", "rfctablefields", "sink", "outputs"}, Lower(value.key))) {
    return false;
  }
  std::string text = Lower(value.key + " " + value.text);
  if (const size_t select = text.find("$select="); select != std::string::npos) {
    text.erase(select, text.find('&', select) - select);
  }
  return MentionsAny(text, {"watermark", "last", "max(", "delta", "increment", "since"}) ||
         std::ranges::any_of(value.items(), MentionsWatermark);
}

/// Judges by names, since a watermark may be stored through any service.
bool SeemsToStoreWatermark(const Value& activity) {
  const std::string names =
      activity["name"].text + activity["typeProperties"]["storedProcedureName"].ToText();
  const bool stores =
      Lower(names).starts_with("set") || MentionsAny(names, {"update", "save", "store", "write"});
  return stores && (MentionsAny(names, {"watermark"}) ||
                    (!activity["type"].Is("Copy") && MentionsAny(names, {"last", "max"})));
}

/// Whether an activity that may lead to a copy lacks the settings that say what is copied.
bool IsMalformed(const Value& activity, std::string_view type) {
  const Value& settings = activity["typeProperties"];
  if (type == "copy" || type == "lookup")
    return settings["source"].kind != Value::Kind::kMap ||
           settings["source"]["type"].Is("Expression");
  return Contains(Names{"foreach", "ifcondition", "switch", "until"}, type) &&
         settings.kind != Value::Kind::kMap;
}

class Walker {
 public:
  Walker(const Start& start, const Bundle& bundle, Draft& draft, Session& session,
         std::set<const Resource*>& entered)
      : start_(start), bundle_(bundle), draft_(draft), session_(session), entered_(entered) {}

  void Enter(const Resource& pipeline, const Value& parameters, const Reachability& reach) {
    if (!entered_.insert(&pipeline).second && !reach.never.empty()) return;
    PipelineRun run(pipeline, BindParameters(pipeline, parameters, session_), bundle_, session_);
    const Value& activities = pipeline.properties["activities"];
    session_.Spend(activities.weight / 16, activities);
    tracks_state_ = tracks_state_ || MentionsWatermark(Value::Text(pipeline.name)) ||
                    MentionsWatermark(activities);
    runs_.push_back(&run);
    WalkAll(activities, reach);
    runs_.pop_back();
  }

 private:
  using enum Outcome;

  /// One visit to an activity.
  struct Visit {
    const Value& activity;
    const Value& settings;
    size_t entry;
    const Reachability& reach;
    ActivityContext context;
  };

  PipelineRun& run() { return *runs_.back(); }

  Value Evaluate(const Value& value, Visit& visit) {
    return Resolve(value, run().scope(), session_, visit.context.notes());
  }

  Dataset Follow(const Value& settings, const Value& reference, Visit& visit) {
    return ResolveDataset(settings, reference, run().scope(), bundle_, session_,
                          visit.context.notes());
  }

  void Record(const Visit& visit, Outcome outcome, std::string detail) {
    session_.Record(visit.entry, outcome, {std::move(detail)});
  }

  std::string Cause(const Value& value) {
    const auto unknowns = session_.unknowns.In(value.text);
    return unknowns.empty() ? "a value of the wrong kind" : unknowns.front()->Explain();
  }

  void WalkAll(const Value& activities, const Reachability& reach) {
    std::map<std::string, std::string> after_failure;
    for (const Value* activity : InDependencyOrder(activities, session_)) {
      std::string uncertain;
      for (const Value& need : (*activity)["dependsOn"].items()) {
        const std::string& other = need["activity"].text;
        const Value& conditions = need["dependencyConditions"];
        if (!conditions.IsBlank() &&
            !MentionsAny(conditions.ToText(), {"succeeded", "completed"})) {
          uncertain = Format("It runs only if {} fails or is skipped.", Abbreviate(other));
        } else if (uncertain.empty()) {
          uncertain = after_failure[Lower(other)];
        }
      }
      after_failure[Lower((*activity)["name"].text)] = uncertain;
      const bool inactive = (*activity)["state"].Is("Inactive");
      Walk(*activity, reach.Uncertain(uncertain).Never(inactive ? "It is switched off." : ""));
    }
  }

  void Walk(const Value& activity, const Reachability& reach) {
    if (!session_.Spend(4096, activity)) return;
    const std::string type = Lower(activity["type"].text);
    const bool flows = type == "executedataflow" || type == "executewranglingdataflow";
    const size_t entry = session_.EntryFor(activity, {.pipeline = run().name(),
                                                      .name = activity["name"].text,
                                                      .type = activity["type"].text,
                                                      .copies = type == "copy" || flows});
    Visit visit{activity, activity["typeProperties"], entry, reach, ActivityContext(session_)};
    if (type == "executepipeline") return Execute(visit);
    if (!reach.never.empty()) {
      Record(visit, kNotNeeded, reach.never);
      for (const Value* branch : BranchesOf(activity)) WalkAll(*branch, reach);
    } else if (IsMalformed(activity, type)) {
      session_.report.entries[entry].copies = type != "lookup";
      Record(
          visit, kNotTranslated,
          "Its typeProperties are missing or incomplete. Take the JSON from git or an ARM export.");
    } else if (type == "copy") {
      Copy(visit);
    } else if (type == "lookup") {
      Lookup(visit);
    } else if (type == "foreach") {
      ForEach(visit);
    } else if (type == "ifcondition" || type == "switch") {
      Choose(visit, type == "switch");
    } else if (type == "setvariable" || type == "appendvariable") {
      SetVariable(visit, type == "appendvariable");
    } else if (type == "filter") {
      Filter(visit);
    } else if (flows) {
      Record(visit, kNotTranslated, WhyNoDataFlow(visit));
    } else {
      Other(visit, type);
    }
  }

  void Other(Visit& visit, std::string_view type) {
    if (type == "wait") return Record(visit, kNotNeeded, "spile paces its own requests.");
    if (StoresWatermark(visit)) return;
    Record(visit, kNotTranslated,
           "spile has no such step. Run it before or after `spile run`, if it is still needed.");
    const std::string uncertain = Format("It runs within {}, until a condition holds.",
                                         Abbreviate(visit.activity["name"].text));
    for (const Value* branch : BranchesOf(visit.activity))
      WalkAll(*branch, visit.reach.Uncertain(uncertain));
  }

  bool StoresWatermark(const Visit& visit) {
    if (!keeps_position_ || !SeemsToStoreWatermark(visit.activity) ||
        !BranchesOf(visit.activity).empty()) {
      return false;
    }
    Record(visit, kNotNeeded,
           "By its name it stores the watermark, which spile commits with the rows.");
    return true;
  }

  std::string WhyNoDataFlow(const Visit& visit) {
    const auto flow = bundle_.Find(Resource::Kind::kDataFlow, visit.settings["dataflow"]);
    if (flow && MentionsAny((*flow)->properties.ToText(), {"sapodp"})) {
      return "Its data flow uses the SAP CDC connector, which reads ODP over RFC; SAP forbids that "
             "to other programs. Expose the extractor as an OData service, and use `mode: "
             "changes`.";
    }
    return "spile runs no data flows. Copy its sources as tables, and shape them in a model.";
  }

  void Copy(Visit& visit) {
    ActivityContext& context = visit.context;
    const auto first = [&](std::string_view key) {
      const auto references = visit.activity[key].items();
      return references.empty() ? Value() : references.front();
    };
    CopyActivity copy{Follow(visit.settings["source"], first("inputs"), visit),
                      Follow(visit.settings["sink"], first("outputs"), visit),
                      Options(Evaluate(visit.settings, visit))};
    if (const std::string foreign = WhyNotSap(copy.from); !foreign.empty()) {
      if (!StoresWatermark(visit)) Record(visit, kNotTranslated, foreign);
      return;
    }
    if (!visit.reach.uncertain.empty()) return Record(visit, kNotTranslated, visit.reach.uncertain);
    if (ParseInteger(visit.activity["policy"]["retry"].text).value_or(0) > 0) {
      context.Note("Its retry policy is not needed: spile retries requests, and resumes a load.");
    }
    copy.options.Ignore({"source", "sink"});
    copy.tracks_state = tracks_state_;
    TranslatedCopy translated = TranslateCopy(copy, context);
    translated.table.job = start_.pipeline->name;
    translated.table.timetable = start_.timetable;
    if (!draft_.TryAdd(std::move(translated.table), visit.entry, context)) return;
    keeps_position_ = keeps_position_ || translated.keeps_position;
    for (const Unknown* replaced : translated.replaced) {
      if (!replaced->lookup) continue;
      session_.Supersede(*replaced->lookup, replaced->kind == Unknown::Kind::kPage
                                                ? "spile counts and pages by itself."
                                                : "spile keeps its own position.");
    }
  }

  void Lookup(Visit& visit) {
    ActivityContext& context = visit.context;
    const std::string& name = visit.activity["name"].text;
    const Value& reference =
        visit.settings[visit.settings.Has("dataset") ? "dataset" : "datasetSettings"];
    Dataset dataset = Follow(visit.settings["source"], reference, visit);
    const bool first_row = !Evaluate(visit.settings["firstRowOnly"], visit).Is("false");
    Unknown result{
        .kind = Unknown::Kind::kStored,
        .what = Format("what the Lookup {} reads at run time (--param {}=JSON can give its rows)",
                       Abbreviate(name), Abbreviate(name)),
        .label = name,
        .lookup = visit.entry};
    const auto rows = session_.Argument(name, /*structured=*/true);
    run().SetOutput(name, rows ? LookupOutput(*rows, result, session_) : Value());
    if (rows) return Record(visit, kNotNeeded, "Its rows were given with --param.");
    if (const std::string foreign = WhyNotSap(dataset); !foreign.empty()) {
      Record(visit, kNotTranslated, foreign);
    } else {
      const SapRead read = ReadSapDataset(dataset, context);
      result.kind = Unknown::Kind::kFetched;
      result.greatest_of = GreatestOf(read);
      const std::string arguments = LookupArguments(read, first_row, context);
      context.ReportUnused(dataset.activity, /*may_filter=*/true);
      draft_.TryAddLookup(read.source, arguments, visit.entry, context);
    }
    run().SetOutput(name, Value::Text(session_.unknowns.Add(std::move(result))));
  }

  void ForEach(Visit& visit) {
    const Value items = Evaluate(visit.settings["items"], visit);
    const Value& body = visit.settings["activities"];
    const Value outer = run().item;
    if (items.kind != Value::Kind::kList) {
      const std::string reason = Format("The list of {} depends on {}.",
                                        Abbreviate(visit.activity["name"].text), Cause(items));
      Record(visit, kNotTranslated, reason);
      run().item = session_.Opaque(Cause(items));
      WalkAll(body, visit.reach.Uncertain(reason));
    } else if (items.items().empty()) {
      Record(visit, kNotNeeded, "Its list is empty.");
      WalkAll(body, visit.reach.Never("Its loop's list is empty."));
    } else {
      const Unknown* varying = session_.unknowns.Varying(items.items().front().text);
      const bool pages = varying != nullptr && varying->kind == Unknown::Kind::kPage;
      Record(visit, pages ? kNotNeeded : kTranslated,
             pages ? "It loops over pages, which spile does by itself."
                   : "Its activities are translated once for each item of its list.");
      for (const Value& item : items.items()) {
        if (!session_.Spend(256 + std::ssize(item.text), visit.activity)) break;
        run().item = item;
        WalkAll(body, visit.reach);
      }
    }
    run().item = outer;
  }

  void Choose(Visit& visit, bool by_case) {
    const Value choice = Evaluate(visit.settings[by_case ? "on" : "expression"], visit);
    const std::string name = Abbreviate(visit.activity["name"].text);
    const bool known = by_case ? !HasUnknowns(choice.text) : choice.kind == Value::Kind::kBoolean;
    const Value* taken = &visit.settings[by_case           ? "defaultActivities"
                                         : choice.IsTrue() ? "ifTrueActivities"
                                                           : "ifFalseActivities"];
    for (const Value& option : visit.settings["cases"].items()) {
      if (option["value"].text == choice.text) taken = &option["activities"];
    }
    const std::string reason = known
                                   ? Format("With these parameters, {} takes another branch.", name)
                                   : Format("The choice of {} depends on {}.", name, Cause(choice));
    Record(visit, known ? kTranslated : kNotTranslated,
           known ? "Its branch is chosen at import, and no longer on each run." : reason);
    for (const Value* branch : BranchesOf(visit.activity)) {
      WalkAll(*branch, !known ? visit.reach.Uncertain(reason)
                              : visit.reach.Never(branch == taken ? "" : reason));
    }
  }

  void SetVariable(Visit& visit, bool append) {
    const std::string& name = visit.settings["variableName"].text;
    Value value = Evaluate(visit.settings["value"], visit);
    const Value old = run().Variable(name);
    if (append && old.kind == Value::Kind::kList) {
      std::vector<Value> items(old.items().begin(), old.items().end());
      items.push_back(std::move(value));
      value = Value::List(std::move(items));
    } else if (append) {
      value = old;
    }
    if (!visit.reach.uncertain.empty()) {
      value = session_.Opaque(
          Format("the variable {}, which is set only on some runs", Abbreviate(name)));
    }
    session_.Spend(value.weight, visit.activity);
    run().SetVariable(name, value);
    session_.Record(visit.entry, kNotNeeded, {"Its value is put in where it is used."});
    session_.Record(visit.entry, kNotNeeded, visit.context.notes());
  }

  void Filter(Visit& visit) {
    const Value items = Evaluate(visit.settings["items"], visit);
    const Value outer = run().item;
    std::optional<Value> unknown;
    if (items.kind != Value::Kind::kList) unknown = items;
    std::vector<Value> kept;
    for (const Value& item : items.items()) {
      run().item = item;
      const Value holds = Evaluate(visit.settings["condition"], visit);
      if (holds.kind != Value::Kind::kBoolean) unknown = holds;
      if (holds.IsTrue()) kept.push_back(item);
    }
    run().item = outer;
    run().SetOutput(visit.activity["name"].text,
                    unknown ? session_.Opaque(Cause(*unknown))
                            : Value::Map({Value::List(kept).Named("value")}));
    Record(
        visit, unknown ? kNotTranslated : kNotNeeded,
        unknown ? Format("It depends on {}.", Cause(*unknown)) : "Its list is computed at import.");
  }

  void Execute(Visit& visit) {
    const auto found = bundle_.Find(Resource::Kind::kPipeline, visit.settings["pipeline"]);
    const bool circles = found && (runs_.size() >= kMaxPipelineDepth ||
                                   std::ranges::contains(runs_, *found, &PipelineRun::pipeline));
    if (!visit.reach.never.empty()) {
      Record(visit, kNotNeeded, visit.reach.never);
    } else if (!found || circles) {
      // The pipeline may hold copies, which are now untranslated too.
      session_.report.entries[visit.entry].copies = true;
      Record(visit, kNotTranslated,
             found ? Format("Pipelines execute each other in a circle, or over {} deep.",
                            kMaxPipelineDepth)
                   : found.error().message);
    } else if (!visit.reach.uncertain.empty()) {
      Record(visit, kNotTranslated, visit.reach.uncertain);
    } else {
      Record(visit, kTranslated,
             Format("The copies of {} are taken in its place.", Abbreviate((*found)->name)));
    }
    if (found && !circles)
      Enter(**found, Evaluate(visit.settings["parameters"], visit), visit.reach);
  }

  const Start& start_;
  const Bundle& bundle_;
  Draft& draft_;
  Session& session_;
  std::set<const Resource*>& entered_;
  std::vector<PipelineRun*> runs_;
  bool tracks_state_ = false;
  bool keeps_position_ = false;  ///< A table that spile keeps a position for has been made.
};

}  // namespace

void WalkPipeline(const Start& start, const Bundle& bundle, Draft& draft, Session& session,
                  std::set<const Resource*>& entered) {
  Walker(start, bundle, draft, session, entered).Enter(*start.pipeline, start.parameters, {});
}

std::vector<const Value*> BranchesOf(const Value& activity) {
  const Value& settings = activity["typeProperties"];
  std::vector<const Value*> branches;
  for (const Value& option : settings["cases"].items()) branches.push_back(&option["activities"]);
  for (const char* key :
       {"activities", "ifTrueActivities", "ifFalseActivities", "defaultActivities"}) {
    if (settings.Has(key)) branches.push_back(&settings[key]);
  }
  return branches;
}

}  // namespace spile::importer
