#include "spile/model/forget_versions.h"

#include <arrow/type.h>

#include "spile/commit/rows.h"

namespace spile::model {

Status ForgetChangedKeys(HistoryTable& history, const Load& load, bool vary,
                         sql::Database& database, const Context& context) {
  const Names loaded = load.schema->field_names();
  const Names shared = Except(loaded, Except(loaded, history.schema()->field_names()));
  const Rows rows(history, load.schema, database, context);
  SPILE_ASSIGN(const std::string current, rows.Stored());
  SPILE_ASSIGN(const std::string built, rows.Staged(load.parts));
  const std::string deletes = Format(
      "(SELECT DISTINCT {0}, true AS {1} FROM (SELECT {2} FROM {3} EXCEPT SELECT {2} FROM {4}))",
      sql::Identifiers(load.key), kDeleteColumn, sql::Identifiers(vary ? load.key : shared),
      current, built);
  arrow::FieldVector key;
  for (const std::string& name : load.key) key.push_back(FindField(*load.schema, name));
  Table& versions = history.versions();
  Commit commit{.kind = Commit::Kind::kMerge,
                .schema = versions.schema(),
                .key = load.key,
                .position = versions.position(),
                .erases = true};
  SPILE_ASSIGN(commit.parts, rows.WithSchema(arrow::schema(key)).Stage(deletes, {}, true));
  if (!commit.parts.empty()) SPILE_TRY(versions.Write(commit, database, context));
  return {};
}

Status ForgetAllVersions(HistoryTable& history, const Load& load, sql::Database& database,
                         const Context& context) {
  Table& versions = history.versions();
  SPILE_TRY(versions.Write({.kind = Commit::Kind::kReplace,
                            .schema = history.WithValidity(*load.schema),
                            .position = versions.position()},
                           database, context));
  return {};
}

}  // namespace spile::model
