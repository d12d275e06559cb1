#include "spile/reconcile/stored_children.h"

#include <arrow/type.h>

#include "spile/table/open_table.h"
#include "spile/table/position.h"

namespace spile {

Result<StoredChildren> StoredChildren::Open(const TableJob& job, const Projection& projection,
                                            const Table& parent, const Context& context) {
  StoredChildren opened;
  SPILE_ASSIGN(const auto children, ChildTablesOf(job.settings, projection));
  if (children.empty()) return opened;
  SPILE_ASSIGN(const auto position, Position::FromJson(parent.position()));
  for (const ChildTable& child : children) {
    if (position && position->children.contains(child.name.table)) {
      SPILE_ASSIGN(auto stored, OpenCurrent(job, child.name, std::nullopt, context));
      opened.children_.push_back({child, std::move(stored)});
    } else {
      context.progress->Note(
          Format("{} has not been copied, so that is not compared", child.name.ToString()));
    }
  }
  return opened;
}

bool StoredChildren::SeemIntact(const Context& context) const {
  Names unseen;
  for (const auto& [wanted, stored] : children_) {
    if (stored->version() && !stored->overwritten()) {
      unseen.push_back(wanted.name.ToString());
    } else {
      context.progress->Note("another program has removed or overwritten " +
                             wanted.name.ToString());
    }
  }
  if (!unseen.empty()) {
    context.progress->Note("only --rows compares the rows of " + Join(unseen, ", "));
  }
  return unseen.size() == children_.size();
}

/// Selects the elements that only one side has.
Result<std::string> StoredChildren::Unlike(const Child& child, const Comparison& comparison,
                                           const Context& context) {
  const auto& [wanted, stored] = child;
  std::string theirs = Format("(WITH _spile_parent AS {} {})", comparison.source, wanted.select);
  if (!stored->version()) return "FROM " + theirs;
  Names columns = wanted.key;
  for (const std::string& name : wanted.schema->field_names()) {
    if (stored->schema()->GetFieldByName(name)) {
      AddMissing(columns, Names{name});
    } else {
      context.progress->Note(
          Format("{} lacks {}, so that is not compared", wanted.name.ToString(), name));
    }
  }
  SPILE_ASSIGN(const std::string ours, stored->Relation({}, comparison.database, context));
  return Format(
      "(SELECT {0} FROM {1} EXCEPT ALL SELECT {0} FROM {2}) UNION ALL "
      "(SELECT {0} FROM {2} EXCEPT ALL SELECT {0} FROM {1})",
      sql::Identifiers(columns), theirs, ours);
}

Status StoredChildren::AddTo(Comparison& comparison, bool orphans, const Context& context) const {
  if (children_.empty()) return {};
  const std::string key = sql::Identifiers(comparison.key);
  std::string source_flags;
  std::string copy_flags;
  // One at a time, since a record may have dozens of lists.
  std::string_view into = "CREATE OR REPLACE TEMP TABLE unlike_children AS";
  for (const Child& child : children_) {
    const std::string name = child.wanted.name.ToString();
    SPILE_ASSIGN(const std::string unlike, Unlike(child, comparison, context));
    SPILE_TRY(
        comparison.database.Execute(Format("{} SELECT DISTINCT {}, {} AS _spile_child FROM ({})",
                                           into, key, Quote(name), unlike),
                                    context));
    into = "INSERT INTO unlike_children";
    source_flags += Format(", list_contains(u._spile_children, {}) IS TRUE AS {}", Quote(name),
                           sql::Identifier(name));
    copy_flags += ", false AS " + sql::Identifier(name);
    comparison.values.push_back(name);
  }
  const std::string parents = Format(
      "(SELECT {0}, list(_spile_child) AS _spile_children FROM unlike_children GROUP BY {0})", key);
  const std::string in_source = sql::SameValues("s", "u", comparison.key);
  std::string copy = Format("SELECT *{} FROM {}", copy_flags, comparison.copy);
  if (orphans) {
    copy +=
        Format(" UNION ALL BY NAME SELECT {} FROM {} u ANTI JOIN {} s ON {} ANTI JOIN {} c ON {}",
               key, parents, comparison.source, in_source, comparison.copy,
               sql::SameValues("c", "u", comparison.key));
  }
  comparison.copy = Format("({})", copy);
  comparison.source = Format("(SELECT s.*{} FROM {} s LEFT JOIN {} u ON {})", source_flags,
                             comparison.source, parents, in_source);
  return {};
}

}  // namespace spile
