#include <ranges>

#include "spile/app/models/files.h"
#include "spile/project/model_reader.h"
#include "spile/project/model_writer.h"
#include "spile/settings/files.h"

namespace spile::app {
namespace {

using project::MapNode;
using project::TextNode;

Result<ModelTemplate> ParseTemplate(const std::string& name, const std::string& file,
                                    std::string_view text) {
  SPILE_ASSIGN(project::Node root, project::ParseYaml(text, file.empty() ? name : file));
  root.key = "template";
  project::Reader reader("", project::Pass::kCheck);
  reader.Expect(root, {"description", "job", "copy", "tables"});
  reader.Require(root, "tables");
  ModelTemplate read{.name = name,
                     .job = reader.Text(root.Find("job")).value_or("sap"),
                     .copy = MapNode("tables", reader.Entries(reader.Require(root, "copy")))};
  SPILE_TRY(reader.status());
  std::erase_if(root.children,
                [](const auto& key) { return key.key == "job" || key.key == "copy"; });
  SPILE_ASSIGN(read.model, project::ReadModel(root, "", project::Pass::kCheck));
  read.model.name = name;
  return read;
}

Result<std::string> ChooseSource(const project::Project& project, const std::string& named) {
  Names sources;
  for (const std::string& source : project.Sources()) {
    const auto* kind = project.KindOf(source);
    if (kind != nullptr && kind->traits.abap_tables) sources.push_back(source);
  }
  if (Contains(sources, named)) return named;
  if (!named.empty())
    return Fail(ErrorKind::kUsage, "{}", project::NoSuch("ABAP source", named, sources));
  if (sources.size() == 1) return sources.front();
  return Fail(ErrorKind::kUsage, "no job copies the template's tables, so one has to be added: {}",
              sources.empty() ? "first add a source of `type: abap` to the project"
                              : Format("choose one of {} with --source", Join(sources, ", ")));
}

/// Adds a job that copies all of the template's tables, and returns where they will lie.
Result<model::Bindings> AddJob(const project::Project& project, const ModelTemplate& chosen,
                               const TemplateRequest& request, ModelDraft& draft) {
  SPILE_ASSIGN(const std::string source, ChooseSource(project, request.source));
  const std::string job = project::SanitizeName(request.job.empty() ? chosen.job : request.job);
  if (project.Section("jobs").Child(job) != nullptr || EqualsIgnoringCase(job, request.name) ||
      settings::Exists(project.folder() + "/" + OwnFile(job))) {
    return Fail(ErrorKind::kUsage,
                "no job has the tables that the template starts from, and the name {} is taken; "
                "add {} to a job, or name a new one with --job",
                job, Join(chosen.copy.Keys(), ", "));
  }
  project::Node node = MapNode(job, {TextNode("source", source)});
  if (const std::string& destination = draft.definition.destination; !destination.empty()) {
    node.children.push_back(TextNode("destination", destination));
  }
  node.children.push_back(chosen.copy);
  draft.texts[OwnFile(job)] = project::NodeYaml(MapNode("", {MapNode("jobs", {node})}));
  draft.new_job = job;
  model::Bindings bindings;
  for (const std::string& table : chosen.copy.Keys()) {
    bindings[Lower(table)] = job + "." + project::SanitizeName(table);
  }
  return bindings;
}

}  // namespace

Result<ModelDraft> DraftModel(const project::Project& project, const TemplateRequest& request) {
  SPILE_ASSIGN(const auto templates, ReadTemplates(project));
  const ModelTemplate* found = model::Named(templates, request.template_name);
  if (found == nullptr) {
    return Fail(ErrorKind::kUsage, "{}",
                project::NoSuch("template", request.template_name, model::NamesIn(templates)));
  }
  const ModelTemplate& chosen = *found;
  SPILE_ASSIGN(FoundTables held, FindTables(project, chosen.copy.Keys(), request.job));
  ModelDraft draft;
  model::Definition& definition = draft.definition;
  const auto bind = [&](const model::Bindings& bindings) -> Status {
    definition.tables = chosen.model.tables;
    SPILE_ASSIGN(draft.notes, BindTemplate(definition, bindings));
    return {};
  };
  definition = {.name = request.name, .description = chosen.model.description};
  SPILE_ASSIGN(definition.destination, ChooseDestination(project, request.destination, held.job));
  SPILE_TRY(bind(held.bindings));
  if (definition.tables.empty()) {
    SPILE_ASSIGN(held.bindings, AddJob(project, chosen, request, draft));
    SPILE_TRY(bind(held.bindings));
  }
  if (held.bindings.contains("tcurx")) definition.currencies = held.bindings["tcurx"];
  draft.texts[OwnFile(request.name)] = ModelFileText(definition, nullptr);
  return draft;
}

Result<std::vector<ModelTemplate>> ReadTemplates(const project::Project& project) {
  constexpr size_t kMaxMebibytes = 2;
  const std::map<std::string, std::string_view> built_in = {

#include "built_in_templates.inc"
  };
  std::map<std::string, ModelTemplate> by_name;
  for (const auto& [name, text] : built_in) {
    SPILE_ASSIGN(by_name[name], ParseTemplate(name, "", text));
  }
  SPILE_ASSIGN(const Names files, settings::NamesInFolder(project.folder() + "/templates"));
  for (const std::string& entry : files) {
    if (!entry.ends_with(".yaml") && !entry.ends_with(".yml")) continue;
    const std::string name = entry.substr(0, entry.rfind('.'));
    const std::string file = "templates/" + entry;
    const auto text = settings::ReadFile(project.folder() + "/" + file, kMaxMebibytes);
    if (!text) return Fail(ErrorKind::kUsage, "{} {}", file, text.error().message);
    SPILE_ASSIGN(by_name[name], ParseTemplate(name, file, *text));
  }
  return std::ranges::to<std::vector>(std::views::values(by_name));
}

}  // namespace spile::app
