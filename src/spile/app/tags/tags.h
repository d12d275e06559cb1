#pragma once

#include <string>
#include <vector>

#include "spile/app/json.h"
#include "spile/app/workspace.h"
#include "spile/destination/versioned_table.h"

// Tags across a project. Each table keeps its own part of a tag, in the lake. A table's `_deleted`
// table and its children are tagged with it. Nothing here contacts a source.

namespace spile::app {

struct TaggedTable {
  TableName table;
  Tag tag;
};

/// The tables that have a tag of one name.
struct ProjectTag {
  std::string name;
  std::vector<TaggedTable> tables;
  Names lacking;  ///< Tables that were to have it too, and do not.
};

/// Tags the present versions of the selected tables, while no run of this project has any of them.
/// If one cannot be tagged, none is. Only without selectors, it notes and leaves out the tables
/// that are not Delta tables or have never been written. Repeating it finishes a call that was
/// killed.
Result<ProjectTag> AddTag(Workspace& workspace, const std::string& name, const Names& selectors,
                          const Context& context);

/// The tags of the selected tables, oldest first.
Result<std::vector<ProjectTag>> ListTags(Workspace& workspace, const Names& selectors,
                                         const Context& context);

/// Returns the selected tables that had the tag. Fails if none had.
Result<Names> RemoveTag(Workspace& workspace, const std::string& name, const Names& selectors,
                        const Context& context);

/// The tags that this state folder's history has seen added and not removed. Contacts nothing.
Names TagsInHistory(const std::string& state_folder);

/// Removes the totals of `verify` from a table's tags.
Status ForgetTaggedTotals(Table& table);

/// As the command line and the API give it.
Json TagJson(const ProjectTag& tag);

}  // namespace spile::app
