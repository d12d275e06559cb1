#pragma once

#include <memory>
#include <string>

#include "spile/app/workspace.h"
#include "spile/model/session.h"

namespace spile::app {

/// All that `model` could read.
Names KnownSources(const project::Project& project, const model::Definition& model);

/// The project's model of exactly this name, with its `${...}` resolved.
Result<model::Definition> ModelInUse(const project::Project& project, const std::string& name);

/// The session refers to the workspace.
Result<std::unique_ptr<model::Session>> OpenSession(Workspace& workspace, model::Definition model,
                                                    model::Session::Reach reach);

/// Sessions of the project's models, of which only the latest is kept, with the memory it holds.
class ModelSessions {
 public:
  ModelSessions(Workspace& workspace, model::Session::Reach reach)
      : workspace_(workspace), reach_(reach) {}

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
  std::unique_ptr<model::Session> session_;
};

}  // namespace spile::app
