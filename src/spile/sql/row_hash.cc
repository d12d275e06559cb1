#include "spile/sql/row_hash.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "spile/sql/database.h"
#include "spile/sql/hash_function.h"

namespace spile::sql {
namespace {

/// Whether the hash function takes a type as it is. Any other goes as text.
bool HashesDirectly(const arrow::DataType& type) {
  const arrow::Type::type id = type.id();
  if (id == arrow::Type::TIMESTAMP) {
    return static_cast<const arrow::TimestampType&>(type).unit() == arrow::TimeUnit::MICRO;
  }
  return arrow::is_signed_integer(id) || arrow::is_floating(id) || arrow::is_decimal(id) ||
         id == arrow::Type::BOOL || id == arrow::Type::DATE32 || id == arrow::Type::BINARY;
}

}  // namespace

// DuckDB's own hash has collisions that real data meets, and its MD5 takes longer than the scan.
std::string RowHash(const arrow::FieldVector& fields) {
  if (fields.empty()) return "0::UHUGEINT";
  Names values;
  for (const auto& field : fields) {
    values.push_back(Identifier(field->name()) +
                     (HashesDirectly(*field->type()) ? "" : "::VARCHAR"));
  }
  return Format("{}({})", kHashFunction, Join(values, ", "));
}

Result<arrow::FieldVector> FieldsOf(const Names& columns, const std::string& relation,
                                    Database& database, const Context& context) {
  arrow::FieldVector fields;
  const auto keep_fields = [&](const Batch& none) {
    fields = none->schema()->fields();
    return Status();
  };
  if (!columns.empty()) {
    SPILE_TRY(database.Query(Format("SELECT {} FROM {} LIMIT 0", Identifiers(columns), relation),
                             keep_fields, context));
  }
  return fields;
}

}  // namespace spile::sql
