#include "spile/commit/load.h"

#include <arrow/type.h>

#include "spile/commit/deleted_table.h"
#include "spile/commit/plan.h"
#include "spile/commit/schema_change.h"
#include "spile/commit/vanished.h"
#include "spile/sql/parquet_scan.h"

namespace spile {
namespace {

using Method = Load::Method;

Status CheckKey(const Load& load) {
  if (load.method == Method::kMerge && load.key.empty()) {
    return Fail(ErrorKind::kUsage, "a merge needs a key; set `key`, or use `mode: full`");
  }
  for (const std::string& name : load.key) {
    if (FindField(*load.schema, name)) continue;
    return Fail(ErrorKind::kUsage, "the key column {} is not among the columns", Excerpt(name));
  }
  return {};
}

Result<Schema> SchemaAfter(const Load& load, const Renaming& renaming) {
  arrow::FieldVector fields = load.schema->fields();
  if (load.method == Method::kAppendVersions && !load.schema->GetFieldByName(kLoadedAtColumn)) {
    fields.push_back(arrow::field(kLoadedAtColumn, TimestampType()));
  }
  for (const std::string& name : load.stored.retired) {
    fields.push_back(FindField(*renaming.schema, name));
  }
  const bool replaces = load.method == Method::kRebuild || load.method == Method::kReplace;
  SPILE_ASSIGN(const SchemaChange change,
               ChangeSchema(replaces ? nullptr : renaming.schema, arrow::schema(fields)));
  return change.schema;
}

Result<Plan> PlanRebuild(const Load& load, const Rows& old, const Rows& rows,
                         const VanishedSink& vanished) {
  SPILE_ASSIGN(const int64_t lost,
               old.table().rows() > 0 ? FindVanished(load, old, rows, vanished) : 0);
  SPILE_ASSIGN(Plan plan, PlanCopy(load, rows));
  plan.counts.deleted = lost;
  return plan;
}

Result<Plan> PlanWrite(const Load& load, const Rows& old, const Rows& rows,
                       const VanishedSink& vanished) {
  if (load.method == Method::kAppendVersions) return PlanVersions(load, rows);
  if (load.method == Method::kRebuild) return PlanRebuild(load, old, rows, vanished);
  if (load.method != Method::kMerge) return PlanCopy(load, rows);
  const bool rekeyed = rows.renaming().Changes() || StoredKey(load, rows.renaming()) != load.key;
  return rekeyed && load.whole && load.deletes == Deletes::kKeep ? PlanRekeyedMerge(load, rows)
                                                                 : PlanMerge(load, rows, vanished);
}

}  // namespace

Result<Applied> Apply(const Load& load, Destination& destination, const TableName& name,
                      Table& table, sql::Database& database, const Context& context) {
  SPILE_TRY(table.CheckWritable());
  SPILE_TRY(CheckKey(load));
  const Renaming renaming =
      FollowNames(table.schema(), load.stored.sources, *load.schema, load.sources);
  SPILE_ASSIGN(const Schema schema, SchemaAfter(load, renaming));
  const Rows rows(table, schema, database, context, renaming);
  const Rows old(table, load.method == Method::kRebuild ? renaming.schema : schema, database,
                 context, renaming);
  const auto save = [&](const std::string& vanished) -> Status {
    const Status saved = SaveVanished(vanished, load, old, destination, name.Deleted());
    return saved ? saved : Within(name.Deleted().ToString(), saved.error());
  };
  SPILE_ASSIGN(Plan plan, PlanWrite(load, old, rows, [&](const std::string& vanished) {
                 return load.deletes == Deletes::kMove ? save(vanished) : Status();
               }));
  // Rows that were saved earlier take the new names too.
  Status ready = renaming.Changes() ? save(sql::ScanParquet({}, *old.schema(), 0)) : Status();
  if (ready && load.before_commit) ready = load.before_commit();
  if (!ready) {
    Abandon(plan, rows, load.parts);
    return std::unexpected(ready.error());
  }
  SPILE_ASSIGN(plan.counts.version, CarryOut(plan, rows, load.key, load.position, load.parts));
  return plan.counts;
}

Result<std::string> PartsRelation(Storage& storage, const std::vector<Part>& parts) {
  if (parts.empty()) return Fail(ErrorKind::kNotFound, "there are no staged rows to query");
  SPILE_ASSIGN(const Names paths, LocalCopies(storage, parts));
  return sql::ScanParquet(paths);
}

}  // namespace spile
