#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "spile/app/models/models.h"
#include "spile/model/session.h"

namespace spile::app {

/// The `inputs` of the project's model of this name, if there is one.
std::span<const project::Node> InputNodes(const project::Project& project,
                                          const std::string& model);

/// The names of all the tables and inputs that `model` could read.
Names KnownSources(const project::Project& project, const model::Definition& model);

/// The project's model of exactly this name, with its `${...}` resolved.
Result<model::Definition> ModelInUse(const project::Project& project, const std::string& name);

/// The same or, if they cannot be resolved, the model as it is written.
model::Definition ModelAsFarAsKnown(const project::Project& project, const std::string& name);

/// The tables that the project's jobs copy, and that `table` is built from by any way.
std::vector<TableName> CopiesBehind(const project::Project& project, const model::Definition& model,
                                    const model::TableSpec& table);

/// By `JOB.TABLE`, when its last good run began.
using CopyTimes = std::map<std::string, Micros>;

/// Stored tables as they were first opened, so that several sessions see each at one version.
class OpenedTables {
 public:
  /// Returns the input that was first kept under these names, which may be `input`.
  std::shared_ptr<model::Input> Keep(const std::string& model, const std::string& name,
                                     std::shared_ptr<model::Input> input);

  /// Null if none is kept.
  std::shared_ptr<model::Input> Find(const std::string& model, const std::string& name);

 private:
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<model::Input>> inputs_;
};

/// The session refers to the workspace.
Result<std::unique_ptr<model::Session>> OpenSession(Workspace& workspace, model::Definition model,
                                                    model::Session::Reach reach,
                                                    CopyTimes copied = {},
                                                    std::shared_ptr<OpenedTables> shared = nullptr);

/// Opens sessions of the project's models. Only the latest is kept, since each holds memory.
class ModelSessions {
 public:
  ModelSessions(Workspace& workspace, model::Session::Reach reach, CopyTimes copied = {})
      : workspace_(workspace), reach_(reach), copied_(std::move(copied)) {}

  /// Sessions for another thread. All that come from here see each stored table at one version.
  ModelSessions Another() const;

  Workspace& workspace() const { return workspace_; }

  struct Place {
    model::Session& session;
    const model::TableSpec& table;
    std::shared_ptr<Destination> destination;
  };

  /// Valid until the next call. `table` is one of the models'.
  Result<Place> Of(const TableName& table);

 private:
  Workspace& workspace_;
  model::Session::Reach reach_;
  CopyTimes copied_;
  std::shared_ptr<OpenedTables> for_others_ = std::make_shared<OpenedTables>();
  std::shared_ptr<OpenedTables> shared_;
  std::unique_ptr<model::Session> session_;
};

/// `SuggestFields`, for a table of the session's model.
Result<std::vector<FieldSuggestion>> SuggestFromSources(const Workspace& workspace,
                                                        model::Session& session,
                                                        const model::TableSpec& table,
                                                        std::string_view column,
                                                        const Context& context);

}  // namespace spile::app
