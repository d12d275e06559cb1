#pragma once

#include <mutex>

#include "spile/worker/body.h"
#include "spile/worker/live_project.h"

namespace spile::server {

/// Shows and changes a project's definitions. `kind` is a section, such as "jobs". No change is
/// written unless the whole project is valid with it. From any thread.
class Editor {
 public:
  enum class Intent {
    kAdd,
    kReplace,
    kReview,  ///< Either of these, not to be saved.
    kTry,     ///< The same, with typed secrets within the text.
  };

  /// The project as it would be after an edit.
  struct Draft {
    std::shared_ptr<const app::Edition> edition;
    std::string file;
    project::Texts added;    ///< Files that the edit needs besides.
    project::Texts secrets;  ///< By their files.
    Names obsolete;          ///< Files of secrets that are replaced.
  };

  explicit Editor(app::LiveProject& project) : project_(project) {}

  Json List(const std::string& kind);
  Result<Json> Show(const std::string& kind, const std::string& name);

  Result<Draft> Prepare(const std::string& kind, const std::string& name, const Body& edit,
                        Intent intent);

  Result<Json> Save(const std::string& kind, const std::string& name, const Body& edit,
                    Intent intent);
  Status Remove(const std::string& kind, const std::string& name);

 private:
  app::LiveProject& project_;
  std::mutex writing_;
};

}  // namespace spile::server
