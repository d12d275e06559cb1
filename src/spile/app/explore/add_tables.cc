#include "spile/app/explore/add_tables.h"

#include <algorithm>
#include <set>

#include "spile/app/explore/patterns.h"
#include "spile/core/parallel.h"
#include "spile/project/names.h"
#include "spile/project/table_inserter.h"
#include "spile/project/yaml_writer.h"
#include "spile/strategy/chooser.h"

namespace spile::app {
namespace {

using project::IsConsoles;
using project::Node;
using project::Project;
using project::Texts;
using project::Yaml;

/// The job that gets the tables.
struct TargetJob {
  std::string key;
  std::string file;
  const Node* node = nullptr;  ///< Null for a new job.
  std::string destination;     ///< Of a new job. May be empty.

  /// For a job of several sources, that of the part which reads the source.
  std::string name() const { return project::SanitizeName(node != nullptr ? node->key : key); }
};

std::string TextAt(const Node* map, std::string_view key) {
  const Node* value = map != nullptr ? map->Find(key) : nullptr;
  return value != nullptr ? value->text : "";
}

bool TakesTables(const TargetJob& job, const Texts& texts) {
  const auto text = texts.find(job.file);
  return text != texts.end() && !IsConsoles(text->second) &&
         project::InsertTables(text->second, job.key, "any table: {}");
}

Result<TargetJob> NewJob(const Project& project, const AddRequest& request, const Texts& texts) {
  std::set<std::string> taken;
  for (const std::string_view section : {"jobs", "models"}) {
    for (const std::string& key : project.Section(section).Keys()) {
      taken.insert(Lower(project::SanitizeName(key)));
    }
  }
  for (const project::Landscape& landscape : project.landscapes())
    taken.insert(Lower(landscape.key));
  TargetJob job{.key = request.job, .destination = request.destination};
  if (job.key.empty()) job.key = project::TakeName(project::TidyName(request.source, "sap"), taken);
  if (job.key != job.name()) {
    return Fail(ErrorKind::kUsage, "'{}' cannot name a job; use letters, digits and _",
                Abbreviate(job.key));
  }
  job.file = "spile.d/" + job.key + ".yaml";
  if (texts.contains(job.file)) {
    return Fail(ErrorKind::kUsage, "{} already exists; name another job with --job", job.file);
  }
  const Names destinations = project.Destinations();
  if (!job.destination.empty() || destinations.size() == 1) return job;
  for (const TableName& table : project.Tables()) {
    if (project.SourceOf(table) != request.source) continue;
    SPILE_ASSIGN(job.destination, project.DestinationOf(table));
    return job;
  }
  return Fail(ErrorKind::kUsage, "choose one of {} with --destination", Join(destinations, ", "));
}

Result<TargetJob> ChooseJob(const Project& project, const AddRequest& request, const Texts& texts) {
  if (const project::Landscape* whole = project.LandscapeOf(request.job)) {
    return Fail(ErrorKind::kUsage,
                "{} is a part of the job {}, whose systems all have the same tables; name that, or "
                "a new job",
                request.job, whole->key);
  }
  std::vector<TargetJob> fitting;
  Names names;
  for (const Node& node : project.Section("jobs").children) {
    TargetJob job{node.key, node.file, &node};
    const bool reads_source = TextAt(&node, "source") == request.source;
    if (const project::Landscape* landscape = project.LandscapeOf(job.name())) {
      if (!reads_source) continue;
      job.key = landscape->key;
    }
    const bool fits = request.job.empty() ? reads_source && TakesTables(job, texts)
                                          : EqualsIgnoringCase(project::SanitizeName(job.key),
                                                               project::SanitizeName(request.job));
    if (!fits) continue;
    fitting.push_back(job);
    names.push_back(project::SanitizeName(job.key));
  }
  if (fitting.empty()) return NewJob(project, request, texts);
  if (fitting.size() == 1) return fitting.front();
  return Fail(ErrorKind::kUsage, "several jobs read {}; choose one of {}, or a new one, with --job",
              request.source, Join(names, ", "));
}

std::string QualifiedName(const std::string& service, const std::string& object) {
  return service.empty() || object.contains('.') ? object : service + "." + object;
}

/// A table that copies `object` already: in the job if one was named, or else in any.
std::optional<TableName> FindCopy(const Project& project, const AddRequest& request,
                                  const TargetJob& job, const std::string& object) {
  for (const TableName& table : project.Tables()) {
    if (project.SourceOf(table) != request.source) continue;
    if (!request.job.empty() && table.job != job.name()) continue;
    const ObjectSettings held = project.Table(table).value_or(TableSettings()).object;
    if (EqualsIgnoringCase(QualifiedName(held.service, held.name), object) &&
        held.parameters == request.parameters) {
      return table;
    }
  }
  return std::nullopt;
}

/// Writes tables into a job, in memory.
class JobDraft {
 public:
  JobDraft(const Project& project, const AddRequest& request, TargetJob job, Texts texts)
      : project_(project), request_(request), job_(std::move(job)), texts_(std::move(texts)) {}

  std::string DefaultService() const {
    return TextAt(job_.node != nullptr ? job_.node->Find("defaults") : nullptr, "service");
  }

  /// The text of the job's file with these tables.
  Result<std::string> Render(const std::vector<AddedTable>& tables) const {
    Yaml entries = Yaml::Map();
    for (const AddedTable& table : tables) entries.Set(table.name.table, EntryOf(table)).Inline();
    if (job_.node == nullptr) {
      Yaml root = Yaml::Map();
      Yaml& job = root.Set("jobs", Yaml::Map()).Set(job_.key, Yaml::Map());
      job.Set("source", request_.source);
      if (!job_.destination.empty()) job.Set("destination", job_.destination);
      job.Set("tables", std::move(entries));
      return root.Render();
    }
    const std::string& text = texts_.at(job_.file);
    if (IsConsoles(text)) {
      return Fail(ErrorKind::kUsage,
                  "the console wrote {}; add the tables there, or name a new job with --job",
                  job_.file);
    }
    if (auto longer = project::InsertTables(text, job_.key, entries.Render())) return *longer;
    return Fail(ErrorKind::kUsage,
                "cannot add to the job at {} and keep its layout; give each of its tables a line, "
                "with no braces or anchor around them, or name a new job with --job",
                job_.node->Place());
  }

  /// The project as it would be with these tables.
  Result<Project> Load(const std::vector<AddedTable>& tables) const {
    Texts texts = texts_;
    SPILE_ASSIGN(texts[job_.file], Render(tables));
    return Project::Load(project_.folder(), project_.profile(), texts);
  }

  Status Save(const std::vector<AddedTable>& tables) const {
    SPILE_ASSIGN(const std::string text, Render(tables));
    if (project::ReadTexts(project_.folder(), project_.profile()) != texts_) {
      return Fail(ErrorKind::kConflict, "the project's files changed meanwhile; try again");
    }
    if (job_.node != nullptr)
      return project::RewriteFile(project_.folder() + "/" + job_.file, text);
    SPILE_TRY(project::CreateProjectFile(project_.folder(), job_.file, text));
    return {};
  }

 private:
  Yaml EntryOf(const AddedTable& table) const {
    Yaml entry = Yaml::Map();
    std::string object = table.object;
    if (const std::string usual = DefaultService(); !usual.empty()) {
      const size_t dot = object.rfind('.');
      if (object.substr(0, dot) != usual) entry.Set("service", object.substr(0, dot));
      object.erase(0, dot + 1);
    }
    if (object != table.name.table) entry.Set("object", object);
    if (!request_.parameters.empty()) {
      Yaml& parameters = entry.Set("parameters", Yaml::Map());
      for (const auto& [name, value] : request_.parameters) parameters.Set(name, value);
    }
    if (!table.advice.mode.empty()) entry.Set("mode", table.advice.mode);
    if (!request_.from.empty()) entry.Set("from", request_.from);
    return entry;
  }

  const Project& project_;
  const AddRequest& request_;
  TargetJob job_;
  Texts texts_;
};

Status CheckEnds(const Project& project, const AddRequest& request, const TableName& table) {
  SPILE_ASSIGN(const std::string source, project.SourceOf(table));
  SPILE_ASSIGN(const std::string destination, project.DestinationOf(table));
  if (source == request.source &&
      (request.destination.empty() || destination == request.destination))
    return {};
  return Fail(ErrorKind::kUsage, "the job {} copies from {} to {}; name another with --job",
              table.job, source, destination);
}

/// Opens the table's object as its job's defaults have it, and advises on it. `job` is the table
/// without a mode.
Status AdviseTable(const Project& project, TableJob job, const JobDraft& draft,
                   const std::string& source, AddedTable& table, const Context& context) {
  SPILE_ASSIGN(const auto object, job.source->Open(job.settings.object, context));
  const Description& description = object->description();
  const bool merges = job.destination->Merges() || job.settings.write == Write::kAppend;
  SPILE_ASSIGN(table.advice, Advise(project, source, description, merges));
  if (description.capabilities.costs_quota && description.capabilities.changes &&
      !job.settings.object.from) {
    return Fail(ErrorKind::kUsage, "it gives rows only by date; name the first day with --from");
  }

  // What a run would refuse or could not follow shows now.
  SPILE_ASSIGN(const Project advised, draft.Load({table}));
  SPILE_ASSIGN(job.settings, advised.Table(table.name));
  SPILE_ASSIGN(const Projection projection,
               OpenProjection(job.settings, *job.source, context, object));
  if (&ChooseStrategy(job.settings) != &kWatermarkSync) return {};
  SPILE_TRY(kWatermarkSync.make(job, projection, context));
  if (!job.settings.watermarks.empty()) {
    table.advice.how = {"Changes are found by the watermark in the job's defaults."};
  }
  return {};
}

/// `tables` as the other systems of their job have them. Fails if one could not copy them.
Result<std::vector<AddedTable>> InOtherSystems(Project project,
                                               const std::vector<AddedTable>& tables,
                                               const Context& context) {
  Workspace workspace(std::move(project));
  const std::string& own = tables.front().name.job;
  std::vector<AddedTable> others;
  std::vector<TableJob> jobs;
  for (const auto& part : workspace.project().LandscapeOf(own)->parts) {
    if (part.job == own) continue;
    for (AddedTable table : tables) {
      table.name.job = part.job;
      SPILE_ASSIGN(jobs.emplace_back(), workspace.Job(table.name));
      others.push_back(std::move(table));
    }
  }
  if (jobs.empty()) return others;
  const auto open = [&](size_t index, const Context& inner) -> Status {
    const auto opened = OpenProjection(jobs[index].settings, *jobs[index].source, inner);
    if (opened) return {};
    return WithContext("nothing was added: " + others[index].name.ToString(), opened.error());
  };
  SPILE_TRY(ForEachParallel(jobs.size(), jobs.front().source->Connections(), context, open));
  return others;
}

}  // namespace

Result<Additions> AddTables(const Project& project, const AddRequest& request,
                            const Context& context) {
  SPILE_TRY(project.Source(request.source, project::Pass::kCheck));
  SPILE_ASSIGN(Texts texts, project::ReadTexts(project.folder(), project.profile()));
  SPILE_ASSIGN(const TargetJob job, ChooseJob(project, request, texts));
  const JobDraft draft(project, request, job, std::move(texts));

  std::set<std::string> taken;
  for (const TableName& table : project.Tables()) {
    if (table.job != job.name()) continue;
    taken.insert({Lower(table.table), Lower(table.Deleted().table)});
  }
  Additions additions;
  std::set<std::string> seen;
  Names named;
  for (const std::string& given : request.objects)
    named.push_back(QualifiedName(draft.DefaultService(), given));
  SPILE_ASSIGN(const Names objects, ExpandPatterns(project, request.source, named, context));
  for (const std::string& object : objects) {
    if (!seen.insert(Lower(object)).second) continue;
    if (const auto copy = FindCopy(project, request, job, object)) {
      additions.skipped.push_back(*copy);
      continue;
    }
    const std::string name = project::TidyName(object.substr(object.rfind('.') + 1), "table");
    additions.added.push_back({{job.name(), project::TakeName(name, taken)}, object});
  }
  if (additions.added.empty()) return additions;

  SPILE_ASSIGN(Project bare, draft.Load(additions.added));
  SPILE_TRY(CheckEnds(bare, request, additions.added.front().name));
  Workspace workspace(std::move(bare));
  SPILE_ASSIGN(const auto source, workspace.OpenSource(request.source));
  std::vector<TableJob> jobs;
  for (const AddedTable& table : additions.added) {
    SPILE_ASSIGN(jobs.emplace_back(), workspace.LocalJob(table.name));
    jobs.back().source = source;
  }
  const auto advise = [&](size_t index, const Context& own) -> Status {
    AddedTable& table = additions.added[index];
    const Status advised =
        AdviseTable(workspace.project(), jobs[index], draft, request.source, table, own);
    return advised ? advised
                   : WithContext("nothing was added: " + Abbreviate(table.object), advised.error());
  };
  SPILE_TRY(ForEachParallel(jobs.size(), source->Connections(), context, advise));
  const std::vector<AddedTable> written = additions.added;
  if (project.LandscapeOf(job.name()) != nullptr) {
    SPILE_ASSIGN(Project advised, draft.Load(written));
    SPILE_ASSIGN(const auto others, InOtherSystems(std::move(advised), written, context));
    additions.added.append_range(others);
  }
  SPILE_TRY(draft.Save(written));
  additions.file = job.file;
  additions.job = project::SanitizeName(job.key);
  return additions;
}

}  // namespace spile::app
