#include <arrow/type.h>
#include <nlohmann/json.hpp>

#include "spile/commit/schema_change.h"
#include "spile/commit/write_mode.h"
#include "spile/core/calendar.h"

namespace spile {
namespace {

constexpr int kRecordVersion = 1;

// The table keeps its own record of its columns' sources, since it commits before its main table.

std::string RecordOf(const ColumnSources& sources) {
  return nlohmann::json{{"version", kRecordVersion}, {"sources", sources}}.dump();
}

Result<ColumnSources> RecordedSources(const std::string& record) try {
  const auto json = nlohmann::json::parse(record);
  if (json.at("version") == kRecordVersion) return json.at("sources").get<ColumnSources>();
  return Fail(ErrorKind::kMalformed, "its record needs a newer spile");
} catch (const nlohmann::json::exception&) {
  return Fail(ErrorKind::kData, "another table has that name; rename it, or use `deletes: remove`");
}

/// Where the saved rows hold a column in a type that is at odds with its present one, later values
/// go beside it, as in `Amount_string`.
std::string SavedName(const arrow::Field& field, const Schema& saved) {
  const auto old = saved ? FindField(*saved, field.name()) : nullptr;
  if (!old || ChangeSchema(arrow::schema({old}), arrow::schema({field.Copy()}))) {
    return field.name();
  }
  return field.name() + "_" + Split(TypeName(*field.type()), '(').front();
}

/// Vanished rows as the table is to hold them.
struct SavedRows {
  arrow::FieldVector fields;
  Names values;
  Names key;

  void Add(const std::shared_ptr<arrow::Field>& field, const std::string& value) {
    fields.push_back(field);
    values.push_back(value + " AS " + sql::Identifier(field->name()));
  }

  std::string Select(const arrow::Schema& schema, const std::string& vanished) const {
    Names cast;
    for (const auto& field : schema.fields()) {
      cast.push_back(Format("CAST({0} AS {1}) AS {0}", sql::Identifier(field->name()),
                            sql::TypeSql(*field->type())));
    }
    return Format("(SELECT {} FROM (SELECT {} FROM {}))", Join(cast, ", "), Join(values, ", "),
                  vanished);
  }
};

/// Appends the rows of `relation` that the table lacks, judging by `columns`.
Result<WritePlan> PlanMissingRows(const std::string& relation, const Names& key,
                                  const Names& columns, const Rows& rows) {
  SPILE_ASSIGN(const std::string near, rows.StoredWithKeys(key, relation));
  sql::TemporaryTable held(rows.database());
  SPILE_TRY(held.Fill(Format("SELECT {} AS _spile_hash FROM {}", rows.Hash(columns), near),
                      rows.context()));
  std::string missing = Format("(FROM {} ANTI JOIN {} ON {} = _spile_hash)", relation, held.name(),
                               rows.Hash(columns));
  WritePlan plan{Commit::Kind::kAppend};
  if (rows.renaming().Changes()) {
    SPILE_ASSIGN(const std::string stored, rows.Stored());
    missing = Format("(FROM {} UNION ALL BY NAME FROM {})", stored, missing);
    plan.kind = Commit::Kind::kReplace;
  }
  SPILE_ASSIGN(plan.parts, rows.Stage(missing, key));
  return plan;
}

}  // namespace

Status SaveVanished(const std::string& vanished, const Load& load, const Rows& old,
                    Destination& destination, const TableName& name) {
  SPILE_ASSIGN(const auto table, destination.Open(name, old.context()));
  SPILE_ASSIGN(const int64_t count, old.Count(vanished));
  if (count == 0 && !table->version()) return {};
  SPILE_TRY(table->CheckWritable());
  SPILE_ASSIGN(ColumnSources sources,
               table->position() ? RecordedSources(*table->position()) : load.stored.sources);
  ColumnSources wanted = load.sources;
  wanted.insert_range(old.renaming().sources);
  const Renaming renaming = FollowNames(table->schema(), sources, *old.schema(), wanted);

  const Names key = StoredKey(load, old.renaming());
  SavedRows saved;
  sources = renaming.sources;
  for (const auto& field : old.schema()->fields()) {
    const std::string column = SavedName(*field, renaming.schema);
    saved.Add(field->WithName(column), sql::Identifier(field->name()));
    if (Contains(key, field->name())) saved.key.push_back(column);
    if (wanted.contains(column)) sources[column] = wanted[column];
  }
  const Names compared = arrow::Schema(saved.fields).field_names();
  saved.Add(arrow::field(kDeletedAtColumn, TimestampType()),
            Quote(FormatTimestamp(old.context().clock->Now())));
  // It keeps columns that a full load has since dropped from its table.
  for (const auto& field : renaming.schema ? renaming.schema->fields() : arrow::FieldVector()) {
    if (!FindField(arrow::Schema(saved.fields), field->name())) saved.Add(field, "NULL");
  }
  SPILE_ASSIGN(const SchemaChange change,
               ChangeSchema(renaming.schema, arrow::schema(saved.fields)));
  const Rows rows(*table, change.schema, old.database(), old.context(), renaming);
  SPILE_ASSIGN(const WritePlan plan,
               PlanMissingRows(saved.Select(*change.schema, vanished), saved.key, compared, rows));
  SPILE_TRY(CommitPlan(plan, rows, saved.key, RecordOf(sources), {}));
  return {};
}

}  // namespace spile
