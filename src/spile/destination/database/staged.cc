#include "spile/destination/database/staged.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/destination/database/values.h"
#include "spile/sql/temporary_table.h"

namespace spile::database {

Schema Numbered(const arrow::Schema& schema) {
  arrow::FieldVector fields;
  for (const auto& field : schema.fields()) {
    fields.push_back(arrow::field(Format("C{}", fields.size()), field->type()));
  }
  return arrow::schema(std::move(fields));
}

StagingTable::StagingTable(const Dialect& dialect, Schema schema, Names key)
    : dialect_(&dialect),
      schema_(std::move(schema)),
      key_(std::move(key)),
      table_(dialect.Name(sql::TemporaryName())) {}

Result<StagingTable> StagingTable::Load(Session& session, const Dialect& dialect,
                                        const std::string& stored_schema, const Schema& schema,
                                        const Names& key, const BatchSource& source,
                                        const Context& context) {
  StagingTable staged(dialect, schema, key);
  const Schema numbered = Numbered(*schema);
  Names columns;
  for (const auto& field : numbered->fields()) {
    columns.push_back(sql::Identifier(field->name()) + " " + dialect.StagedTypeOf(*field->type()));
  }
  SPILE_TRY(ExecuteAll(session, dialect.Enter(stored_schema), context));
  SPILE_TRY(session.Execute(
      Format("CREATE TEMPORARY TABLE {} ({})", staged.table_, Join(columns, ", ")), context));

  int64_t sent = 0;
  const auto packed = [&](const BatchSink& sink) {
    return source([&](const Batch& batch) {
      sent += batch->num_rows();
      for (const std::string& name : key) {
        if (batch->GetColumnByName(name)->null_count() == 0) continue;
        AddMissing(staged.key_with_nulls_, Names{name});
      }
      return Pack(arrow::RecordBatch::Make(numbered, batch->num_rows(), batch->columns()), dialect)
          .and_then(sink);
    });
  };
  SPILE_TRY(session.Load({staged.table_, numbered}, packed, context));
  SPILE_ASSIGN(const int64_t arrived,
               QueryNumber(session, "SELECT count(*) FROM " + staged.table_, context));
  if (arrived != sent) {
    return Fail(ErrorKind::kStorage, "{} took {} of {} rows; nothing was changed",
                dialect.traits().product, FormatCount(arrived), FormatCount(sent));
  }
  if (dialect.traits().indexes && !key.empty()) {
    Names joined;
    for (const std::string& name : key)
      joined.push_back(Format("C{}", schema->GetFieldIndex(name)));
    SPILE_TRY(session.Execute(Format("ANALYZE {} ({})", staged.table_, sql::Identifiers(joined)),
                              context));
  }
  return staged;
}

std::string StagingTable::Value(const std::string& column) const {
  const int index = schema_->GetFieldIndex(column);
  return dialect_->Stored(Format("l.\"C{}\"", index), *schema_->field(index)->type());
}

std::string StagingTable::SameKey() const {
  return JoinEach(key_, " AND ", [&](const std::string& name) {
    const std::string stored = "s." + dialect_->Identifier(name);
    return Contains(key_with_nulls_, name) ? dialect_->Same(stored, Value(name))
                                           : stored + " = " + Value(name);
  });
}

}  // namespace spile::database
