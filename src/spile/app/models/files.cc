#include "spile/app/models/files.h"

#include <algorithm>

#include "spile/project/model_reader.h"
#include "spile/project/model_writer.h"
#include "spile/project/yaml_writer.h"
#include "spile/settings/files.h"

namespace spile::app {
namespace {

/// Fails unless the model may be written to its own file.
Status CheckSavable(const project::Project& project, const std::string& name, bool replace) {
  if (name.empty() || project::SanitizeName(name) != name) {
    return Fail(ErrorKind::kUsage,
                "a model's name holds only letters, digits and _, and does not "
                "begin with _; '{}' will not do",
                Abbreviate(name));
  }
  const std::string file = OwnFile(name);
  const project::Node* saved = project.Section("models").Child(name);
  if (saved == nullptr) {
    if (!settings::Exists(project.folder() + "/" + file)) return {};
    return Fail(ErrorKind::kUsage, "{} already exists; choose another name", file);
  }
  if (!replace) {
    return Fail(ErrorKind::kUsage,
                "the project has a model {} already, at {}; choose another "
                "--name, or add --replace",
                name, saved->Place());
  }
  SPILE_ASSIGN(auto texts, project::ReadTexts(project.folder(), project.profile()));
  SPILE_ASSIGN(const project::Node root, project::ParseYaml(texts[file], file));
  const project::Node* own = root.Find("models");
  if (root.children.size() != 1 || own == nullptr || own->Keys() != Names{name}) {
    return Fail(ErrorKind::kUsage,
                "only a model that has {} to itself can be replaced; edit it at "
                "{} instead",
                file, saved->Place());
  }
  // Otherwise what a profile lays over the model would become part of it.
  if (project::NodeYaml(own->children.front()) == project::NodeYaml(*saved)) return {};
  return Fail(ErrorKind::kUsage, "{} has changed, or the profile changes it; try again without one",
              file);
}

}  // namespace

std::string OwnFile(const std::string& name) { return "spile.d/" + name + ".yaml"; }

std::string ModelFileText(const model::Definition& definition, const project::Node* inputs) {
  using project::MapNode;
  return project::NodeYaml(
      MapNode("", {MapNode("models", {project::ModelNode(definition, inputs)})}));
}

void EscapeForeignText(model::TableSpec& table) {
  const auto escape = [](std::string& text) { text = project::EscapeReferences(text); };
  escape(table.description);
  std::ranges::for_each(table.key, escape);
  for (model::JoinSpec& join : table.joins) escape(join.on);
  for (model::ColumnSpec& column : table.columns) {
    for (std::string* text : {&column.value, &column.type, &column.description}) escape(*text);
  }
}

std::string ObjectOf(const project::Project& project, const TableName& table) {
  const std::string object = project.Table(table).value_or(TableSettings()).object.name;
  return object.empty() ? table.table : object;
}

Result<FoundTables> FindTables(const project::Project& project, const Names& wanted,
                               const std::string& named, const std::string& source) {
  std::map<std::string, model::Bindings> by_job;
  std::map<std::string, std::string> source_of;
  for (const TableName& table : project.Tables()) {
    if (!source.empty() && project.SourceOf(table) != source) continue;
    const std::string object = ObjectOf(project, table);
    for (const std::string& name : wanted) {
      if (!EqualsIgnoringCase(name, object)) continue;
      by_job[table.job].emplace(Lower(name), table.ToString());
      source_of[table.job] = project.SourceOf(table).value_or("");
    }
  }
  FoundTables held;
  for (const auto& [job, bindings] : by_job) {
    if (named.empty() ? bindings.size() > held.bindings.size()
                      : EqualsIgnoringCase(job, project::SanitizeName(named))) {
      held = {job, bindings};
    }
  }
  for (const auto& [job, bindings] : by_job) {
    if (job == held.job || held.job.empty()) continue;
    if (source_of[job] == source_of[held.job]) {
      held.bindings.insert(bindings.begin(), bindings.end());
    } else if (named.empty() && bindings.size() == by_job[held.job].size()) {
      return Fail(ErrorKind::kUsage, "both {} and {} copy these tables; choose one with --job",
                  held.job, job);
    }
  }
  return held;
}

Result<std::string> ChooseDestination(const project::Project& project, const std::string& named,
                                      const std::string& job) {
  const Names known = project.Destinations();
  if (Contains(known, named)) return named;
  if (!named.empty())
    return Fail(ErrorKind::kUsage, "{}", project::NoSuch("destination", named, known));
  if (known.size() == 1) return "";
  for (const TableName& table : project.Tables()) {
    if (table.job == job) return project.DestinationOf(table);
  }
  return Fail(ErrorKind::kUsage, "choose one of {} with --destination", Join(known, ", "));
}

Status SaveDraft(const project::Project& project, const ModelDraft& draft, bool replace) {
  SPILE_TRY(CheckSavable(project, draft.definition.name, replace));
  SPILE_ASSIGN(project::Texts texts, project::ReadTexts(project.folder(), project.profile()));
  for (const auto& [file, text] : draft.texts) {
    SPILE_TRY(project::RefuseCommands(text, file));
    texts[file] = text;
  }
  SPILE_TRY(project::Project::Load(project.folder(), project.profile(), texts));
  for (const auto& [file, text] : draft.texts) {
    SPILE_TRY(LocalStorage(project.folder())->Put(file, text));
  }
  return {};
}

Result<std::vector<model::Definition>> ListModels(const Workspace& workspace) {
  const project::Project& project = workspace.project();
  std::vector<model::Definition> models;
  for (const project::Node& node : project.Section("models").children) {
    SPILE_ASSIGN(models.emplace_back(),
                 project::ReadModel(node, project.folder(), project::Pass::kCheck));
  }
  return models;
}

Result<model::Definition> FindModel(const Workspace& workspace, std::string_view name) {
  SPILE_ASSIGN(const auto models, ListModels(workspace));
  if (const model::Definition* found = Named(models, name)) return *found;
  return Fail(ErrorKind::kUsage, "{}", project::NoSuch("model", name, NamesIn(models)));
}

Result<model::Definition> ParseModel(const std::string& name, std::string_view text) {
  SPILE_ASSIGN(project::Node node, project::ParseYaml(text, Abbreviate(name)));
  node.key = name;
  return project::ReadModel(node, "", project::Pass::kCheck);
}

std::string ModelYaml(const model::Definition& definition) {
  return project::NodeYaml(project::ModelNode(definition, nullptr));
}

}  // namespace spile::app
