#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spile/destination/versioned_table.h"
#include "spile/project/project.h"

namespace spile::app {

/// Undoes `TableName::ToString`.
TableName ParseTableName(const std::string& name);

/// One of `count` parts of a limit, as equal as can be.
struct LimitShare {
  int index = 0;
  int count = 1;

  int Of(int limit) const { return (limit + count - 1 - index) / count; }
};

/// A project with its connectors, each made once, when first needed. One thread at a time, except
/// to open destinations. Nothing here contacts a system.
class Workspace {
 public:
  /// Gives the process the project's budget.
  explicit Workspace(project::Project project) : project_(std::move(project)) {
    SetProcessBudget(project_.budget());
  }

  const project::Project& project() const { return project_; }

  /// Whether it works for `spile serve`, as the history then says of its runs.
  bool served() const { return served_; }
  void MarkServed() { served_ = true; }

  /// The same project, whose tables open as they were.
  Workspace At(AsOf as_of) const;

  /// The source is made with `share` of its limits, unless it is open already.
  Result<std::shared_ptr<Source>> OpenSource(const std::string& name, LimitShare share = {});

  // Connectors of their own, which may try a logon that was rejected before.
  Result<std::shared_ptr<Source>> OpenSourceToRetest(const std::string& name, Retest retest);
  Result<std::shared_ptr<Destination>> OpenDestinationToRetest(const std::string& name,
                                                               Retest retest);

  Result<std::shared_ptr<Destination>> OpenDestination(const std::string& name);
  Result<std::shared_ptr<Destination>> DestinationOf(const TableName& table);

  /// A table with no source, for which no secret of one is needed.
  Result<TableJob> LocalJob(const TableName& table);
  Result<TableJob> Job(const TableName& table);

  /// Makes later jobs read the change documents anew.
  void ForgetChangeLogs() { change_logs_.clear(); }

  /// The jobs of the tables that `selectors` name. Fails if one of them cannot be made.
  Result<std::vector<TableJob>> Jobs(const Names& selectors);

  /// The one table that `selector` names.
  Result<TableName> OneTable(const std::string& selector) const;

  /// The profile's state folder, after seeing to it that git ignores it.
  std::string PrepareState();

 private:
  Result<std::shared_ptr<Source>> MakeSource(const std::string& name, Retest retest,
                                             LimitShare share);

  project::Project project_;
  bool served_ = false;
  std::optional<AsOf> as_of_;
  std::map<std::string, std::shared_ptr<Source>> sources_;
  std::map<std::string, std::shared_ptr<ChangeLogs>> change_logs_;  ///< By source.
  std::map<std::string, std::shared_ptr<Destination>> destinations_;
};

}  // namespace spile::app
