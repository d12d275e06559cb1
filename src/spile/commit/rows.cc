#include "spile/commit/rows.h"

#include <algorithm>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "spile/sql/parquet_scan.h"
#include "spile/sql/row_hash.h"

namespace spile {

Rows::Rows(Table& table, Schema schema, sql::Database& database, const Context& context,
           Renaming renaming)
    : table_(table),
      schema_(std::move(schema)),
      database_(database),
      context_(context),
      renaming_(std::move(renaming)) {
  if (!renaming_.schema && table.schema()) {
    renaming_ = {table.schema(), table.schema()->field_names()};
  }
}

Result<std::string> Rows::Stored(const Scan& scan) const {
  const Names wanted = scan.columns.empty() ? schema_->field_names() : scan.columns;
  if (!table_.version()) {
    return Format("(SELECT {} FROM {})", sql::Identifiers(wanted),
                  sql::ScanParquet({}, *schema_, 0));
  }
  Scan needed;
  Names columns;
  for (const std::string& name : wanted) {
    const Type type = FindField(*schema_, name)->type();
    const auto stored = FindField(*renaming_.schema, name);
    std::string value = "NULL";
    if (stored) {
      const std::string& old = renaming_.old_names[renaming_.schema->GetFieldIndex(stored->name())];
      value = sql::Identifier(old);
      if (!scan.columns.empty()) needed.columns.push_back(old);
    }
    if (!stored || !stored->type()->Equals(type)) {
      value = Format("CAST({} AS {})", value, sql::TypeSql(*type));
    }
    columns.push_back(value + " AS " + sql::Identifier(name));
  }
  const bool keyed = !renaming_.Changes() && std::ranges::all_of(scan.key, [&](const auto& name) {
    return table_.schema()->GetFieldByName(name) != nullptr;
  });
  if (keyed) {
    needed.key = scan.key;
    needed.keys = scan.keys;
    needed.sparse = scan.sparse;
  }
  SPILE_ASSIGN(const std::string relation, table_.Relation(needed, database_, context_));
  return Format("(SELECT {} FROM {})", Join(columns, ", "), relation);
}

Result<std::string> Rows::StoredWithKeys(const Names& key, const std::string& keys) const {
  SPILE_ASSIGN(std::string stored, Stored({.key = key, .keys = keys}));
  if (key.empty()) return stored;
  SPILE_ASSIGN(const std::string same_key, SameKey(keys, key));
  return Format("(FROM {} s SEMI JOIN {} l ON {})", stored, keys, same_key);
}

Result<std::string> Rows::Staged(const std::vector<Part>& parts) const {
  SPILE_ASSIGN(const Names paths, LocalCopies(*table_.Staging(), parts));
  Names columns;
  for (const std::string& name : schema_->field_names()) columns.push_back(sql::Identifier(name));
  for (const Part& part : parts) {
    SPILE_ASSIGN(const Schema own, SchemaOfPart(part));
    for (const auto& field : own->fields()) {
      const auto wanted = FindField(*schema_, field->name());
      if (!wanted || wanted->type()->Equals(field->type())) continue;
      // DuckDB 1.5 fails when it pushes a join's Bloom filter into a scan that widens the column.
      columns[schema_->GetFieldIndex(wanted->name())] =
          Format("coalesce({0}, {0}) AS {0}", sql::Identifier(wanted->name()));
    }
  }
  return Format(
      "(SELECT {0}, {1} IS TRUE AS {1}, (_spile_file << 40) + _spile_row AS _spile_sequence "
      "FROM {2})",
      Join(columns, ", "), kDeleteColumn,
      sql::ScanParquet(paths, *SchemaWithDeletes(), RowsOf(parts)));
}

Result<size_t> Rows::PartsWith(const char* column, const std::vector<Part>& parts) const {
  size_t count = 0;
  for (const Part& part : parts) {
    SPILE_ASSIGN(const Schema schema, SchemaOfPart(part));
    if (schema->GetFieldByName(column)) ++count;
  }
  return count;
}

Result<bool> Rows::MayDelete(const std::vector<Part>& parts) const {
  return PartsWith(kDeleteColumn, parts).transform([](size_t count) { return count > 0; });
}

Result<std::string> Rows::Latest(const std::string& staged, const Names& key,
                                 sql::TemporaryTable& memory) const {
  SPILE_TRY(memory.Fill(Format("SELECT {0}, max(_spile_sequence) AS _spile_last FROM {1} "
                               "GROUP BY {0} HAVING count(*) > 1",
                               sql::Identifiers(key), staged),
                        context_));
  SPILE_ASSIGN(const int64_t repeated, Count(memory.name()));
  if (repeated == 0) return staged;
  return Format("(FROM {} l ANTI JOIN {} r ON {} AND _spile_sequence < _spile_last)", staged,
                memory.name(), sql::SameValues("l", "r", key));
}

Result<int64_t> Rows::Count(const std::string& relation) const {
  return database_.Integer("SELECT count(*) FROM " + relation, context_);
}

Result<std::string> Rows::SameKey(const std::string& loaded, const Names& key) const {
  if (key.empty()) return "true";
  Names nulls;
  for (const std::string& name : key) {
    nulls.push_back(Format("count(*) - count({})", sql::Identifier(name)));
  }
  SPILE_ASSIGN(const auto counts,
               database_.Rows(Format("SELECT {} FROM {}", Join(nulls, ", "), loaded), context_));
  Names tests;
  for (size_t i = 0; i < key.size(); ++i) {
    tests.push_back(Format("s.{0} {1} l.{0}", sql::Identifier(key[i]),
                           counts.front()[i] == "0" ? "=" : "IS NOT DISTINCT FROM"));
  }
  return Join(tests, " AND ");
}

std::string Rows::Hash(const Names& columns) const {
  arrow::FieldVector fields;
  for (const std::string& name : columns) fields.push_back(FindField(*schema_, name));
  return sql::RowHash(fields);
}

Result<std::vector<Part>> Rows::Stage(const std::string& relation, const Names& order,
                                      bool deletes) const {
  const Schema schema = deletes ? SchemaWithDeletes() : schema_;
  PartSeries series(table_.Staging(), schema);
  const auto write = [&](const Batch& batch) -> Status {
    SPILE_ASSIGN(const Batch shaped, Conform(batch, schema));
    return series.Write(shaped);
  };
  const bool sorts = !order.empty() && !sql::IsWide(*schema);
  SPILE_TRY(database_.Query(Format("SELECT {} FROM {}{}", sql::Identifiers(schema->field_names()),
                                   relation, sorts ? " ORDER BY " + sql::Identifiers(order) : ""),
                            write, context_));
  return series.Take();
}

Result<Schema> Rows::SchemaOfPart(const Part& part) const {
  Schema& schema = part_schemas_[part.path];
  if (!schema) {
    SPILE_ASSIGN(schema, PartSchema(*table_.Staging(), part));
  }
  return schema;
}

Schema Rows::SchemaWithDeletes() const {
  arrow::FieldVector fields = schema_->fields();
  fields.push_back(arrow::field(kDeleteColumn, arrow::boolean()));
  return arrow::schema(std::move(fields));
}

Result<std::string> PartsRelation(Storage& storage, const std::vector<Part>& parts) {
  return LocalCopies(storage, parts).transform([](const Names& paths) {
    return sql::ScanParquet(paths);
  });
}

Names TellingColumns(const arrow::Schema& schema) {
  constexpr size_t kMaxColumns = 16;
  Names times;
  for (const auto& field : schema.fields()) {
    if (arrow::is_temporal(field->type()->id()) && times.size() < kMaxColumns) {
      times.push_back(field->name());
    }
  }
  return times;
}

std::string Upserts(const std::string& staged) {
  return Format("(FROM {} WHERE NOT {})", staged, kDeleteColumn);
}

}  // namespace spile
