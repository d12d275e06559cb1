#include <algorithm>
#include <map>

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "spile/destination/database/staged.h"
#include "spile/destination/database/table_operations.h"
#include "spile/destination/database/values.h"
#include "spile/sql/parquet_scan.h"
#include "spile/sql/temporary_table.h"

namespace spile::database {
namespace {

using Op = Condition::Op;

/// A column of the row `s` in its recorded type, whatever others have done to it.
std::string RecordedValue(const Snapshot& snapshot, const arrow::Field& field) {
  std::string column = "s." + snapshot.dialect().Identifier(field.name());
  if (snapshot.Holds(field)) return column;
  return Format("CAST({} AS {})", snapshot.Find(field.name()) ? column : "NULL",
                snapshot.dialect().TypeOf(*field.type()));
}

/// Whether every product compares values of the type as spile does.
bool ComparesAlike(const arrow::DataType& type) {
  return type.num_fields() == 0 && !arrow::is_floating(type.id());
}

/// Empty unless `op` is a comparison.
std::string_view Operator(Op op) {
  static const std::map<Op, std::string_view> kOperators = {
      {Op::kEqual, "="},      {Op::kNotEqual, "<>"}, {Op::kLess, "<"},
      {Op::kLessEqual, "<="}, {Op::kGreater, ">"},   {Op::kGreaterEqual, ">="}};
  return kOperators.contains(op) ? kOperators.at(op) : "";
}

/// An SQL condition that keeps every row matching `condition`, and perhaps more.
std::string Filter(const Condition& condition, const Snapshot& snapshot) {
  if (condition.IsJunction()) {
    const bool all = condition.op == Op::kAnd;
    if (condition.operands.empty()) return all ? "TRUE" : "FALSE";
    const auto test = [&](const Condition& operand) { return Filter(operand, snapshot); };
    return "(" + JoinEach(condition.operands, all ? " AND " : " OR ", test) + ")";
  }
  const Dialect& dialect = snapshot.dialect();
  const auto field = FindField(*snapshot.entry.record.schema, condition.column);
  const arrow::DataType& type = *field->type();
  const std::string value = RecordedValue(snapshot, *field);
  if (condition.op == Op::kIsNull) return value + " IS NULL";
  if (condition.op == Op::kIsNotNull) return value + " IS NOT NULL";
  const std::string_view op = Operator(condition.op);
  const std::string literal = dialect.Literal(condition.value);
  if (op.empty() || !ComparesAlike(type) || type.id() == arrow::Type::BINARY ||
      NeedsEscape(condition.value)) {
    return "TRUE";
  }
  if (IsExactNumber(type)) return Format("{} {} {}", value, op, condition.value);
  if (type.id() != arrow::Type::STRING) {
    return Format("{} {} CAST({} AS {})", value, op, literal, dialect.TypeOf(type));
  }
  if (op == "=" || op == "<>") return Format("{} {} {}", value, op, literal);
  std::string ordered = Format("{} {} {}", dialect.Bytewise(value), op, literal);
  if (dialect.traits().holds_nul) return ordered;
  // Escaped text sorts elsewhere.
  return Format("({0} OR {1} LIKE '%{2}%' OR {1} LIKE '%{3}%')", ordered, value, kNulSymbol,
                kEscapeSymbol);
}

/// Sends the scan's keys, and returns the clause that joins them to `s`.
Result<std::string> JoinKeys(const Snapshot& snapshot, const Scan& scan, Session& session,
                             sql::Database& local, const Context& context) {
  arrow::FieldVector fields;
  Names values;
  for (const std::string& name : scan.key) {
    const auto field = FindField(*snapshot.entry.record.schema, name);
    if (!ComparesAlike(*field->type()) || !snapshot.Holds(*field)) continue;
    fields.push_back(field);
    // A key that the stored type cannot hold becomes another, which at worst fetches a row more.
    values.push_back(
        Format("TRY_CAST({0} AS {1}) AS {0}", sql::Identifier(name), sql::TypeSql(*field->type())));
  }
  if (fields.empty()) return "";
  const Schema schema = arrow::schema(fields);
  const auto keys = [&](const BatchSink& sink) {
    return local.Query(
        Format("SELECT DISTINCT {} FROM {}", Join(values, ", "), scan.keys),
        [&](const Batch& batch) { return Conform(batch, schema).and_then(sink); }, context);
  };
  SPILE_ASSIGN(const StagingTable staged,
               StagingTable::Load(session, snapshot.dialect(), snapshot.address.schema, schema,
                                  schema->field_names(), keys, context));
  return Format(" JOIN {} ON {}", staged.From(), staged.SameKey());
}

Schema NeededColumns(const arrow::Schema& schema, const Scan& scan) {
  Names names = scan.columns.empty() ? schema.field_names() : scan.columns;
  names.append_range(scan.key);
  names.append_range(ColumnsOf(scan.where));
  arrow::FieldVector fields = schema.fields();
  std::erase_if(fields, [&](const auto& field) {
    return std::ranges::none_of(
        names, [&](const std::string& name) { return EqualsIgnoringCase(name, field->name()); });
  });
  return arrow::schema(std::move(fields));
}

}  // namespace

Result<std::string> CopyScan(const Snapshot& snapshot, const Scan& scan, sql::Database& local,
                             const Context& context) {
  const Dialect& dialect = snapshot.dialect();
  const Schema schema = NeededColumns(*snapshot.entry.record.schema, scan);
  if (scan.where == AnyOf({})) {
    return Format("(SELECT {} FROM {})", sql::Identifiers(schema->field_names()),
                  sql::ScanParquet({}, *schema, 0));
  }
  const Schema numbered = Numbered(*schema);
  Names fetched;
  Names declared;
  Names renamed;
  for (int i = 0; i < schema->num_fields(); ++i) {
    const arrow::Field& field = *schema->field(i);
    fetched.push_back(
        Format("{} AS \"C{}\"", dialect.Fetched(RecordedValue(snapshot, field), *field.type()), i));
    declared.push_back(Format("C{} {}", i, sql::TypeSql(*field.type())));
    renamed.push_back(Format("C{} AS {}", i, sql::Identifier(field.name())));
  }
  const std::string copy = sql::TemporaryName();
  SPILE_TRY(
      local.Execute(Format("CREATE TEMP TABLE {} ({})", copy, Join(declared, ", ")), context));
  std::string relation = Format("(SELECT {} FROM {})", Join(renamed, ", "), copy);

  SPILE_ASSIGN(const auto session, snapshot.engine->Connect(Access::kRead, context));
  SPILE_ASSIGN(const std::string join, JoinKeys(snapshot, scan, *session, local, context));
  SPILE_TRY(ExecuteAll(*session, dialect.Pin(snapshot.table()), context));
  // One statement sees one moment, so any row that it gives is of the snapshot's version.
  const std::string query =
      Format("SELECT {} FROM {} AS s{} WHERE {} AND {}", Join(fetched, ", "), snapshot.table(),
             join, snapshot.metadata().IsAt(snapshot.entry.version), Filter(scan.where, snapshot));
  int64_t rows = 0;
  const auto keep = [&](const Batch& packed) -> Status {
    rows += packed->num_rows();
    SPILE_ASSIGN(const Batch batch, Unpack(packed, numbered, dialect));
    return local.Append(copy, batch, context);
  };
  SPILE_TRY(session->Fetch(query, PackedSchema(*numbered, dialect), keep, context));
  SPILE_ASSIGN(const int64_t expected,
               dialect.traits().cuts_results ? CountRows(*session, query, context) : rows);
  if (rows > 0 && rows == expected) return relation;
  SPILE_ASSIGN(const MetadataTable::Entry now, snapshot.metadata().Read(*session, context));
  if (now.version != snapshot.entry.version) {
    return Fail(ErrorKind::kConflict, "another writer changed the table meanwhile; run again");
  }
  if (rows != expected) return CutShort(rows, expected);
  return relation;
}

}  // namespace spile::database
