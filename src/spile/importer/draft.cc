#include "spile/importer/draft.h"

#include <algorithm>

#include "spile/project/document.h"
#include "spile/project/names.h"
#include "spile/project/project.h"

namespace spile::importer {
namespace {

using project::TakeName;
using project::TidyName;

constexpr char kLake[] = "lake";
constexpr int kMaxOffers = 5'000;

Names NamesIn(const project::Node& document, std::string_view section) {
  const project::Node* names = document.Child(section);
  return names != nullptr ? names->Keys() : Names();
}

Yaml SourceYaml(const SourceDraft& source) {
  Yaml yaml = source.settings;
  if (const Micros time = source.timeout; time > 0) {
    yaml.Set("timeout", time % kMinute == 0 ? Format("{}m", time / kMinute)
                                            : Format("{}s", (time + kSecond - 1) / kSecond));
  }
  if (source.connections > 0) {
    yaml.Set("limits", Yaml::Map()).Inline().Set("connections", std::to_string(source.connections));
  }
  return yaml;
}

std::string PathOf(const DestinationDraft& destination) {
  std::string path = destination.root;
  for (const std::string& folder : destination.folders) path += "/" + folder;
  return path;
}

Yaml DestinationYaml(const DestinationDraft& destination) {
  Yaml yaml = destination.settings;
  if (yaml.empty()) {
    yaml.Inline().Set("type", "delta");
    yaml.Set("path", kLake);
  } else if (!destination.root.empty()) {
    yaml.Set("path", Yaml::WithReferences(PathOf(destination)));
  }
  return yaml;
}

Yaml TableYaml(const TableDraft& table, std::string_view name) {
  Yaml yaml = Yaml::Map();
  if (table.object != name) yaml.Set("object", Yaml::WithReferences(table.object));
  for (const auto& [key, value] : table.keys) yaml.Set(key, value);
  if (table.keys.empty()) yaml.Inline();
  return yaml;
}

/// All but the tables.
Yaml JobYaml(const TableDraft& table, std::string_view source, std::string_view destination) {
  const auto rules = [](const Names& all) {
    return all.size() == 1 ? Yaml::Text(all.front()) : Yaml::List(all);
  };
  Yaml yaml = Yaml::Map();
  yaml.Set("source", source);
  yaml.Set("destination", destination);
  const auto& [running, stopped] = table.timetable;
  if (!running.empty()) {
    yaml.Set("schedule", rules(running));
  } else if (!stopped.empty()) {
    yaml.Set("schedule", rules(stopped)).Disable().Remark("not known to be running");
  }
  yaml.Set("type_mapping", table.type_mapping).Remark("keeps the old column types");
  return yaml;
}

}  // namespace

Draft::Draft(const project::Node& existing, Session& session)
    : session_(session), existing_(existing), destination_names_{kLake} {
  const auto take = [&](std::string_view section, std::set<std::string>& taken) {
    for (const std::string& name : NamesIn(existing, section)) {
      taken.insert(Lower(project::SanitizeName(name)));
    }
  };
  take("sources", source_names_);
  take("destinations", destination_names_);
  take("jobs", job_names_);
  take("models", job_names_);
  // `spile check NAME` takes either kind.
  take("sources", destination_names_);
  take("destinations", source_names_);
}

/// Refuses `context` if the project `trial` would not load, and records the outcome.
bool Draft::Validate(const Yaml& trial, size_t entry, ActivityContext& context) {
  if (++offers_ > kMaxOffers) {
    session_.Stop(
        "the export makes more than the limit of {} tables and lookups; import "
        "it in parts",
        FormatCount(kMaxOffers));
  }
  if (!context.refusal()) {
    const auto loaded = project::Project::Load(".", "", {{project::kProjectFile, trial.Render()}});
    if (!loaded) {
      const std::string& placed = loaded.error().message;
      context.Refuse("spile cannot take its settings: {}.", placed.substr(placed.find(' ') + 1));
    }
  }
  session_.Record(entry, context.refusal() ? Outcome::kNotTranslated : Outcome::kTranslated,
                  context.refusal() ? Names{*context.refusal()} : context.notes());
  return !context.refusal();
}

void Draft::TryAddLookup(const SourceDraft& source, std::string_view arguments, size_t entry,
                         ActivityContext& context) {
  Yaml trial = Yaml::Map();
  trial.Set("sources", Yaml::Map()).Set("source", SourceYaml(source));
  if (!Validate(trial, entry, context)) return;
  AddMissing(session_.report.entries[entry].commands,
             Names{Format("spile lookup {} {}", KeepSource(source), arguments)});
}

bool Draft::TryAdd(TableDraft table, size_t entry, ActivityContext& context) {
  Yaml trial = Yaml::Map();
  trial.Set("sources", Yaml::Map()).Set("source", SourceYaml(table.source));
  trial.Set("destinations", Yaml::Map()).Set("destination", DestinationYaml(table.destination));
  trial.Set("jobs", Yaml::Map())
      .Set("job", JobYaml(table, "source", "destination"))
      .Set("tables", Yaml::Map())
      .Set("table", TableYaml(table, ""));
  if (!Validate(trial, entry, context)) return false;
  Job& job = JobFor(table);
  const std::string name = TakeName(TidyName(table.name, "table"), job.taken);
  job.tables.push_back({name, TableYaml(table, name), std::move(table.was), entry});
  return true;
}

std::string Draft::KeepSource(const SourceDraft& source) {
  const std::string identity = source.name + "\n" + source.settings.Render();
  auto kept = std::ranges::find(sources_, identity, &std::pair<std::string, SourceDraft>::first);
  if (kept == sources_.end()) {
    kept = sources_.emplace(kept, identity, source);
    kept->second.name = TakeName(TidyName(source.name, "sap"), source_names_);
    destination_names_.insert(Lower(kept->second.name));
  }
  SourceDraft& shared = kept->second;
  shared.timeout = std::max(shared.timeout, source.timeout);
  if (source.connections > 0 &&
      (shared.connections == 0 || source.connections < shared.connections)) {
    shared.connections = source.connections;
  }
  return shared.name;
}

size_t Draft::KeepDestination(const DestinationDraft& destination) {
  const std::string identity = destination.root + "\n" + destination.settings.Render();
  auto kept =
      std::ranges::find(destinations_, identity, &std::pair<std::string, DestinationDraft>::first);
  if (kept == destinations_.end()) {
    kept = destinations_.emplace(kept, identity, destination);
    kept->second.name = destination.settings.empty()
                            ? kLake
                            : TakeName(TidyName(destination.name, "sink"), destination_names_);
    source_names_.insert(Lower(kept->second.name));
  }
  Names& shared = kept->second.folders;
  shared.erase(std::ranges::mismatch(shared, destination.folders).in1, shared.end());
  return kept - destinations_.begin();
}

Draft::Job& Draft::JobFor(const TableDraft& table) {
  const std::string source = KeepSource(table.source);
  const size_t destination = KeepDestination(table.destination);
  const auto found = std::ranges::find_if(jobs_, [&](const Job& job) {
    return job.first.job == table.job && job.source == source && job.destination == destination &&
           job.first.timetable == table.timetable;
  });
  if (found != jobs_.end()) return *found;
  const std::string wanted = TidyName(session_.unknowns.Show(table.job), "imported");
  if (Contains(NamesIn(existing_, "jobs"), wanted)) {
    AddMissing(session_.report.notes,
               Names{Format("The project already has a job {}. If this import repeats an earlier "
                            "one, delete one of the two, or SAP is read twice.",
                            wanted)});
  }
  return jobs_.emplace_back(TakeName(wanted, job_names_), table, source, destination);
}

void Draft::AddDestinations(Yaml& root) const {
  const Names present = NamesIn(existing_, "destinations");
  Yaml section = Yaml::Map();
  // The default destination is there only while a project defines none.
  if (present.empty() && !existing_.children.empty() && !destinations_.empty()) {
    section.Set(kLake, DestinationYaml({}));
  }
  for (const auto& [identity, destination] : destinations_) {
    if (Contains(present, destination.name)) continue;
    section.Set(destination.name, DestinationYaml(destination));
  }
  if (!section.empty()) root.Set("destinations", std::move(section));
}

void Draft::ReportPlaces(const Job& job) {
  const DestinationDraft& destination = destinations_[job.destination].second;
  for (const Table& table : job.tables) {
    Entry& entry = session_.report.entries[table.entry];
    const std::string name = job.name + "." + table.name;
    std::string place = Format("{} in the destination {}", name, destination.name);
    if (!destination.root.empty()) {
      place = Format("{}/{}/{}", PathOf(destination), job.name, table.name);
    }
    entry.tables.push_back(name);
    entry.details.push_back(
        Format("The rows now go to {}, not to {}.", place, session_.unknowns.Show(table.was)));
  }
}

std::string Draft::Finish(std::string_view origin) {
  if (sources_.empty()) return "";
  Yaml root = Yaml::Map();
  root.Comment("Written by `spile import`, from " + Abbreviate(origin) + ".");
  root.Comment(
      "Set the variables that it names, then try `spile check` and `spile run --dry-run`.");
  for (const Entry& entry : session_.report.entries) {
    if (!entry.copies || entry.outcome != Outcome::kNotTranslated) continue;
    root.Comment(
        Format("Not translated: {} of {}", Abbreviate(entry.name), Abbreviate(entry.pipeline)));
  }
  Yaml& sources = root.Set("sources", Yaml::Map());
  for (const auto& [identity, source] : sources_) sources.Set(source.name, SourceYaml(source));
  AddDestinations(root);
  Yaml jobs = Yaml::Map();
  for (const Job& job : jobs_) {
    const std::string& destination = destinations_[job.destination].second.name;
    Yaml& tables =
        jobs.Set(job.name, JobYaml(job.first, job.source, destination)).Set("tables", Yaml::Map());
    for (const Table& table : job.tables) {
      tables.Set(table.name, table.settings)
          .Comment(Format("Was {}, into {}", Abbreviate(session_.report.entries[table.entry].name),
                          Abbreviate(session_.unknowns.Show(table.was), 200)));
    }
    ReportPlaces(job);
  }
  if (!jobs.empty()) root.Set("jobs", std::move(jobs));
  return root.Render();
}

}  // namespace spile::importer
