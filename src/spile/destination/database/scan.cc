#include <algorithm>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/destination/database/remote_scan.h"
#include "spile/destination/database/staged.h"
#include "spile/destination/database/table_operations.h"
#include "spile/destination/database/values.h"
#include "spile/sql/parquet_scan.h"
#include "spile/sql/temporary_table.h"

namespace spile::database {
namespace {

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

/// The rows to fetch.
struct Wanted {
  std::string clauses;  ///< From FROM on.
  int64_t copies = 1;   ///< How many rows each stands for.
};

/// Leaves limits and counts to the database, unless it could misjudge any of the rows.
Result<Wanted> ChooseRows(const Snapshot& snapshot, const Scan& scan, const std::string& join,
                          Session& session, const Context& context) {
  const RemoteScan remote = Translate(scan, snapshot);
  // One statement sees one moment, so any row that it gives is of the snapshot's version.
  std::string current = snapshot.metadata().IsAt(snapshot.entry.version);
  if (snapshot.dialect().traits().excludes_writers) {
    // A subquery would keep DuckDB from sorting rows before it reads their other columns.
    SPILE_ASSIGN(const int64_t holds, CountRows(session, "SELECT 1 WHERE " + current, context));
    current = holds > 0 ? "TRUE" : "FALSE";
  }
  const std::string all =
      Format("FROM {} AS s{} WHERE {} AND {}", snapshot.table(), join, current, remote.filter);
  if (!scan.limit && !scan.counted) return Wanted{all};
  if (!remote.doubts.empty()) {
    const std::string doubtful =
        Format("SELECT 1 AS x {} AND ({}) LIMIT 1", all, Join(remote.doubts, " OR "));
    SPILE_ASSIGN(const int64_t found, CountRows(session, doubtful, context));
    if (found > 0) return Wanted{all};
  }
  if (scan.limit) return Wanted{Format("{}{} LIMIT {}", all, remote.order, *scan.limit)};
  SPILE_ASSIGN(const int64_t count, QueryNumber(session, "SELECT count(*) " + all, context));
  return Wanted{Format("{} LIMIT {}", all, std::min<int64_t>(count, 1)), count};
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

  SPILE_ASSIGN(const auto session, snapshot.engine->Connect(Access::kRead, context));
  SPILE_ASSIGN(const std::string join, JoinKeys(snapshot, scan, *session, local, context));
  const Names pin = dialect.Pin(snapshot.table());
  SPILE_TRY(ExecuteAll(*session, pin, context));
  SPILE_ASSIGN(const Wanted wanted, ChooseRows(snapshot, scan, join, *session, context));
  std::string relation = Format("(SELECT {} FROM {}{})", Join(renamed, ", "), copy,
                                wanted.copies > 1 ? Format(", range({})", wanted.copies) : "");
  const std::string query = Format("SELECT {} {}", Join(fetched, ", "), wanted.clauses);
  int64_t rows = 0;
  const auto keep = [&](const Batch& packed) -> Status {
    rows += packed->num_rows();
    SPILE_ASSIGN(const Batch batch, Unpack(packed, numbered, dialect));
    return local.Append(copy, batch, context);
  };
  SPILE_TRY(session->Fetch(query, PackedSchema(*numbered, dialect), keep, context));
  SPILE_ASSIGN(const int64_t expected,
               dialect.traits().cuts_results ? CountRows(*session, query, context) : rows);
  if (!pin.empty()) SPILE_TRY(session->Execute("ROLLBACK", context));
  if (rows > 0 && rows == expected) return relation;
  SPILE_ASSIGN(const MetadataTable::Entry now, snapshot.metadata().Read(*session, context));
  if (now.version != snapshot.entry.version) {
    return Fail(ErrorKind::kConflict, "another writer changed the table meanwhile; run again");
  }
  if (rows != expected) return CutShort(rows, expected);
  return relation;
}

}  // namespace spile::database
