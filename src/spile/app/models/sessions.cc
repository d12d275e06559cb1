#include "spile/app/models/sessions.h"

#include "spile/destination/delta/delta_destination.h"
#include "spile/destination/files/outside.h"
#include "spile/model/dependencies.h"
#include "spile/project/model_reader.h"
#include "spile/project/project.h"
#include "spile/table/position.h"

namespace spile::app {
namespace {

using OpenedInput = Result<std::shared_ptr<model::Input>>;

OpenedInput OpenFiles(const model::FileSettings& settings, const std::string& project_folder,
                      const Context& context) {
  if (settings.kind != model::FileSettings::Kind::kDelta) {
    return model::FileInput(settings, project_folder);
  }
  SPILE_ASSIGN(const auto storage, OpenStorage(settings.store));
  SPILE_ASSIGN(auto table, delta::OpenTable(storage, context));
  if (table->version()) return model::TableInput(std::move(table), context);
  return Fail(ErrorKind::kNotFound, "there is no Delta table at {}", settings.store.path);
}

OpenedInput OpenNamed(Workspace& workspace, const std::string& model, const std::string& name,
                      const Context& context) {
  const project::Project& project = workspace.project();
  for (const project::Node& input : InputNodes(project, model)) {
    if (input.key != name) continue;
    SPILE_ASSIGN(const auto settings, project::ReadInput(project, input, project::Pass::kUse));
    return OpenFiles(settings, project.folder(), context);
  }
  const TableName stored = ParseTableName(name);
  SPILE_ASSIGN(const auto destination, workspace.DestinationOf(stored));
  SPILE_ASSIGN(auto table, destination->Open(stored, context));
  if (table->version()) return model::TableInput(std::move(table), context);
  return Fail(ErrorKind::kNotFound, "it has not been {} yet",
              project.Section("models").Child(stored.job) != nullptr ? "built" : "copied");
}

/// None if the table cannot be read, which whatever needs its rows will say.
StoredAmounts RecordedAmounts(Workspace& workspace, const TableName& name, const Context& context) {
  const auto position =
      workspace.DestinationOf(name)
          .and_then([&](const auto& destination) { return destination->Open(name, context); })
          .and_then([](const auto& table) { return Position::FromJson(table->position()); });
  return position && *position ? (*position)->amounts : StoredAmounts();
}

model::Provenance ProvenanceOfNamed(Workspace& workspace, const std::string& name,
                                    const Context& context) {
  const project::Project& project = workspace.project();
  model::Provenance provenance{.object = name};
  if (name.contains('.')) {
    const TableName table = ParseTableName(name);
    if (project.Section("models").Child(table.job) != nullptr) {
      return {ModelInUse(project, table.job).value_or(model::Definition())};
    }
    // Only ABAP gives amounts as they are stored.
    const auto settings = project.Table(table);
    const auto* kind = project.KindOf(project.SourceOf(table).value_or(""));
    if (!settings || kind == nullptr || !kind->traits.abap_tables) return {};
    provenance = {.object = settings->object.name,
                  .renames = settings->rename,
                  .amounts = RecordedAmounts(workspace, table, context)};
  }
  if (provenance.amounts.empty()) provenance.AssumeCommonAmounts();
  return provenance;
}

/// Settings that cannot be read are left out: whatever needs them will say so.
Names LocalFolders(const project::Project& project, const std::string& model) {
  Names folders = {project.SharedStateFolder()};
  for (const std::string& name : project.Destinations()) {
    const auto settings = project.Destination(name);
    if (!settings || !settings->store) continue;
    folders.push_back(settings->store->path);
    folders.push_back(settings->store->path + files::kOutsideSuffix);
  }
  for (const project::Node& input : InputNodes(project, model)) {
    const auto settings = project::ReadInput(project, input, project::Pass::kUse);
    if (!settings) continue;
    const std::string& path = settings->store.path;  // Perhaps of a file.
    folders.push_back(path);
    folders.push_back(path.substr(0, path.rfind('/')));
  }
  std::erase_if(folders, [](const std::string& folder) { return folder.contains("://"); });
  return folders;
}

}  // namespace

std::span<const project::Node> InputNodes(const project::Project& project,
                                          const std::string& model) {
  const project::Node* node = project.Section("models").Child(model);
  const project::Node* inputs = node != nullptr ? node->Find("inputs") : nullptr;
  return inputs != nullptr ? std::span(inputs->children) : std::span<const project::Node>();
}

Names KnownSources(const project::Project& project, const model::Definition& model) {
  Names names;
  for (const project::Node& input : InputNodes(project, model.name)) names.push_back(input.key);
  for (const TableName& table : project.Tables()) names.push_back(table.ToString());
  for (const TableName& table : project::ModelTables(project)) {
    if (table.job != model.name) names.push_back(table.ToString());
  }
  for (const model::TableSpec& table : model.tables) names.push_back(FullName(model, table));
  return names;
}

Result<model::Definition> ModelInUse(const project::Project& project, const std::string& name) {
  return project::ReadModel(*project.Section("models").Child(name), project.folder(),
                            project::Pass::kUse);
}

model::Definition ModelAsFarAsKnown(const project::Project& project, const std::string& name) {
  if (auto model = ModelInUse(project, name)) return *std::move(model);
  return project::ReadModel(*project.Section("models").Child(name), project.folder(),
                            project::Pass::kCheck)
      .value();
}

std::vector<TableName> CopiesBehind(const project::Project& project, const model::Definition& model,
                                    const model::TableSpec& table) {
  std::map<std::string, model::Definition> models = {{model.name, model}};
  const auto needs = [&](const std::string& name) {
    const std::string owner = name.substr(0, name.find('.'));
    if (!models.contains(owner) && project.Section("models").Child(owner) != nullptr) {
      models[owner] = ModelAsFarAsKnown(project, owner);
    }
    if (!models.contains(owner) || owner == name) return Names();
    const model::Definition& holder = models[owner];
    return NeedsOf(holder, *Named(holder.tables, model::AliasOf(name)),
                   KnownSources(project, holder));
  };
  const Names all = model::InOrderOfNeed({FullName(model, table)}, needs);
  std::vector<TableName> copies = project.Tables();
  std::erase_if(copies, [&](const TableName& copy) { return !Contains(all, copy.ToString()); });
  return copies;
}

std::shared_ptr<model::Input> OpenedTables::Keep(const std::string& model, const std::string& name,
                                                 std::shared_ptr<model::Input> input) {
  const std::scoped_lock lock(mutex_);
  return inputs_.emplace(std::pair(model, name), std::move(input)).first->second;
}

std::shared_ptr<model::Input> OpenedTables::Find(const std::string& model,
                                                 const std::string& name) {
  const std::scoped_lock lock(mutex_);
  const auto found = inputs_.find({model, name});
  return found == inputs_.end() ? nullptr : found->second;
}

Result<std::unique_ptr<model::Session>> OpenSession(Workspace& workspace, model::Definition model,
                                                    model::Session::Reach reach, CopyTimes copied,
                                                    std::shared_ptr<OpenedTables> shared) {
  const auto peek = [&workspace, owner = model.name](const std::string& name,
                                                     const Context& context) {
    return OpenNamed(workspace, owner, name, context);
  };
  const auto open = [peek, shared = std::move(shared), owner = model.name](
                        const std::string& name, const Context& context) -> OpenedInput {
    if (auto kept = shared ? shared->Find(owner, name) : nullptr) return kept;
    SPILE_ASSIGN(const auto input, peek(name, context));
    return shared && input->IsShareable() ? shared->Keep(owner, name, input) : input;
  };
  const auto copied_since = [&workspace, model,
                             copied = std::move(copied)](const model::TableSpec& table) {
    std::optional<Micros> since;
    for (const TableName& copy : CopiesBehind(workspace.project(), model, table)) {
      const auto found = copied.find(copy.ToString());
      since = std::min(since.value_or(INT64_MAX), found == copied.end() ? 0 : found->second);
    }
    return since;
  };
  model::Inputs inputs{.names = KnownSources(workspace.project(), model),
                       .folders = LocalFolders(workspace.project(), model.name),
                       .open = open,
                       .peek = peek,
                       .provenance =
                           [&workspace](const std::string& name, const Context& context) {
                             return ProvenanceOfNamed(workspace, name, context);
                           },
                       .copied_since = copied_since};
  return model::Session::Open(std::move(model), std::move(inputs),
                              workspace.PrepareState() + "/spill", reach);
}

ModelSessions ModelSessions::Another() const {
  ModelSessions other(workspace_, reach_, copied_);
  other.shared_ = for_others_;
  return other;
}

Result<ModelSessions::Place> ModelSessions::Of(const TableName& table) {
  if (!session_ || session_->model().name != table.job) {
    session_.reset();
    SPILE_ASSIGN(model::Definition model, ModelInUse(workspace_.project(), table.job));
    SPILE_ASSIGN(session_, OpenSession(workspace_, std::move(model), reach_, copied_, shared_));
  }
  SPILE_ASSIGN(auto destination, workspace_.DestinationOf(table));
  return Place{*session_, *session_->OwnTable(table.ToString()), std::move(destination)};
}

}  // namespace spile::app
