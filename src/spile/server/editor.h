#pragma once

#include <mutex>

#include "spile/server/message.h"
#include "spile/worker/body.h"
#include "spile/worker/project_snapshot.h"

namespace spile::server {

using worker::Body;

/// Shows and changes a project's definitions. `kind` is a section, such as "jobs". No change is
/// written unless the whole project is valid with it. From any thread.
class Editor {
 public:
  enum class EditKind {
    kAdd,
    kReplace,
    kReview,  ///< Either of these, not to be saved.
    kTry,     ///< The same, with typed secrets within the text.
  };

  /// The project as it would be after an edit.
  struct Draft {
    std::shared_ptr<const worker::ProjectSnapshot> snapshot;
    std::string file;
    project::Texts added;    ///< Files that the edit needs besides.
    project::Texts secrets;  ///< By their files.
    Names obsolete;          ///< Files of secrets that are replaced.
  };

  explicit Editor(worker::LiveProject& project) : project_(project) {}

  Json List(const std::string& kind);
  Result<Json> Show(const std::string& kind, const std::string& name);

  Result<Draft> Prepare(const std::string& kind, const std::string& name, const Body& edit,
                        EditKind edit_kind);

  Result<Json> Save(const std::string& kind, const std::string& name, const Body& edit,
                    EditKind edit_kind);
  Status Remove(const std::string& kind, const std::string& name);

 private:
  worker::LiveProject& project_;
  std::mutex writing_;
};

}  // namespace spile::server
