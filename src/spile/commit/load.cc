#include "spile/commit/load.h"

#include <algorithm>

#include <arrow/type.h>

#include "spile/commit/plan.h"
#include "spile/commit/schema_change.h"
#include "spile/core/calendar.h"
#include "spile/sql/parquet_scan.h"

namespace spile {
namespace {

using Method = Load::Method;

constexpr int64_t kFewRows = 100;

/// The parts that `others` lacks.
std::vector<Part> Without(std::vector<Part> parts, const std::vector<Part>& others) {
  std::erase_if(parts, [&](const Part& part) {
    return std::ranges::contains(others, part.path, &Part::path);
  });
  return parts;
}

/// Commits a plan that was made from the parts `given`.
Result<int64_t> CarryOut(const Plan& plan, const Rows& rows, const Names& key,
                         const std::optional<std::string>& position,
                         const std::vector<Part>& given) {
  Table& table = rows.table();
  const bool same_rows =
      RowsOf(plan.parts) == 0 && (plan.kind != Commit::Kind::kReplace || table.rows() == 0);
  // After an overwrite, storing the same position again vouches for the rows.
  if (same_rows && table.version() && table.schema()->Equals(*rows.schema()) &&
      table.position() == position && !table.overwritten()) {
    DiscardParts(*table.Staging(), given);
    return *table.version();
  }
  auto version = table.Write({plan.kind, rows.schema(), key, plan.parts, position}, rows.database(),
                             rows.context());
  if (version) {
    DiscardParts(*table.Staging(), Without(given, plan.parts));
  } else if (version.error().kind != ErrorKind::kOutcomeUnknown) {
    DiscardParts(*table.Staging(), Without(plan.parts, given));
  }
  return version;
}

/// Where the saved rows hold a column in a type that is at odds with its present one, later values
/// go beside it, as in `Amount_string`.
std::string SavedName(const arrow::Field& field, const Schema& saved) {
  const auto old = saved ? FindField(*saved, field.name()) : nullptr;
  if (!old || ChangeSchema(arrow::schema({old}), arrow::schema({field.Copy()})))
    return field.name();
  return field.name() + "_" + Split(TypeName(*field.type()), '(').front();
}

/// The stored rows, in their old shape, whose keys a load lacks.
Result<std::string> Vanished(const Load& load, const Rows& old, const Rows& rows) {
  SPILE_ASSIGN(const std::string stored, old.Stored());
  SPILE_ASSIGN(const std::string staged, rows.Staged(load.parts));
  Names same = {"true"};
  for (const std::string& name : load.key) {
    // As text, since the key's type may be what changed.
    if (!FindField(*old.schema(), name)) continue;
    same.push_back(
        Format("s.{0}::VARCHAR IS NOT DISTINCT FROM l.{0}::VARCHAR", sql::Identifier(name)));
  }
  return Format("(SELECT s.* FROM {} s ANTI JOIN {} l ON {})", stored, staged, Join(same, " AND "));
}

/// Saves the rows of `vanished` in the table `name`, unless a run that died has done so already.
Status SaveVanished(const std::string& vanished, const Names& key, const Rows& rows,
                    Destination& destination, const TableName& name) {
  SPILE_ASSIGN(const auto table, destination.Open(name, rows.context()));
  SPILE_TRY(table->CheckWritable());
  arrow::FieldVector fields;
  Names columns;
  Names saved_key;
  for (const auto& field : rows.schema()->fields()) {
    fields.push_back(field->WithName(SavedName(*field, table->schema())));
    columns.push_back(
        Format("{} AS {}", sql::Identifier(field->name()), sql::Identifier(fields.back()->name())));
    if (Contains(key, field->name())) saved_key.push_back(fields.back()->name());
  }
  const Names compared = arrow::Schema(fields).field_names();
  fields.push_back(arrow::field(kDeletedAtColumn, TimestampType()));
  columns.push_back(Format("TIMESTAMPTZ '{}' AS {}", FormatTimestamp(Now()), kDeletedAtColumn));
  // It keeps columns that a full load has since dropped from its table.
  for (const auto& field : table->version() ? table->schema()->fields() : arrow::FieldVector()) {
    if (FindField(arrow::Schema(fields), field->name())) continue;
    fields.push_back(field);
    columns.push_back("NULL AS " + sql::Identifier(field->name()));
  }
  SPILE_ASSIGN(const SchemaChange change, ChangeSchema(table->schema(), arrow::schema(fields)));
  const Rows saved(*table, change.schema, rows.database(), rows.context());
  sql::TemporaryTable stamped(rows.database());
  SPILE_TRY(
      stamped.Fill(Format("SELECT {} FROM {}", Join(columns, ", "), vanished), rows.context()));
  SPILE_ASSIGN(const Plan plan, PlanMissingRows(stamped.name(), saved_key, compared, saved));
  SPILE_TRY(CarryOut(plan, saved, saved_key, std::nullopt, {}));
  return {};
}

/// For a replace or a plain append, which take the parts as they are unless those hold deletes.
Result<Plan> PlanCopy(const Load& load, const Rows& rows) {
  const bool replace = load.method != Method::kAppend;
  Plan plan{replace ? Commit::Kind::kReplace : Commit::Kind::kAppend, load.parts};
  plan.counts.inserted = RowsOf(load.parts);
  SPILE_ASSIGN(const bool may_delete, rows.MayDelete(load.parts));
  std::optional<sql::TemporaryTable> repeated;
  std::string staged;
  if (may_delete || load.repeats) {
    SPILE_ASSIGN(staged, rows.Staged(load.parts));
    if (replace && !load.key.empty()) {
      SPILE_ASSIGN(staged, rows.Latest(staged, load.key, repeated.emplace(rows.database())));
    }
    SPILE_ASSIGN(plan.counts.inserted, rows.Count(Upserts(staged)));
  }
  if (replace) {
    plan.counts.deleted = std::max<int64_t>(rows.table().rows() - plan.counts.inserted, 0);
    SPILE_TRY(CheckLoss(load, plan.counts.deleted, rows.table().rows()));
  }
  if (may_delete || plan.counts.inserted < RowsOf(load.parts)) {
    SPILE_ASSIGN(plan.parts, rows.Stage(Upserts(staged), load.key));
  }
  return plan;
}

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

}  // namespace

Status CheckLoss(const Load& load, int64_t lost, int64_t stored) {
  const bool many = lost == stored || (lost > kFewRows && lost * 10 > stored);
  if (lost == 0 || !many || load.allow_mass_delete) return {};
  return Fail(ErrorKind::kData,
              "the table would lose {} of its {} rows, and a lost authorisation in the source "
              "looks just like that; nothing was changed. If the rows are really gone, run again "
              "with --allow-mass-delete",
              lost == stored ? "all" : Grouped(lost), Grouped(stored));
}

Result<Applied> Apply(const Load& load, Destination& destination, const TableName& name,
                      Table& table, sql::Database& database, const Context& context) {
  SPILE_TRY(table.CheckWritable());
  SPILE_TRY(CheckKey(load));
  const bool rebuilds = load.method == Method::kRebuild;
  const bool replaces = rebuilds || load.method == Method::kReplace;
  SPILE_ASSIGN(const SchemaChange change,
               ChangeSchema(replaces ? nullptr : table.schema(), load.schema));
  const Rows rows(table, change.schema, database, context);
  const Rows old(table, rebuilds ? table.schema() : change.schema, database, context);
  const auto save = [&](const std::string& vanished) -> Status {
    if (load.deletes != Deletes::kMove) return {};
    const Status saved = SaveVanished(vanished, load.key, old, destination, name.Deleted());
    return saved ? saved : Within(name.Deleted().ToString(), saved.error());
  };
  SPILE_ASSIGN(Plan plan, load.method == Method::kMerge ? PlanMerge(load, rows, save)
                          : load.method == Method::kAppendVersions
                              ? PlanVersions(load, rows, change.added)
                              : PlanCopy(load, rows));
  if (rebuilds) {
    SPILE_ASSIGN(const std::string vanished, Vanished(load, old, rows));
    SPILE_ASSIGN(plan.counts.deleted, old.Count(vanished));
    SPILE_TRY(CheckLoss(load, plan.counts.deleted, table.rows()));
    if (plan.counts.deleted > 0) SPILE_TRY(save(vanished));
  }
  if (const Status ready = load.before_commit ? load.before_commit() : Status(); !ready) {
    DiscardParts(*table.Staging(), Without(plan.parts, load.parts));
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
