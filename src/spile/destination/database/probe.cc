#include "spile/destination/database/probe.h"

#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/core/arrow_result.h"
#include "spile/destination/database/metadata_table.h"
#include "spile/destination/database/staged.h"
#include "spile/sql/temporary_table.h"

namespace spile::database {
namespace {

/// Puts a row into the new table `probe` as a merge would.
Status WriteProbe(Session& session, const Dialect& dialect, const Address& probe,
                  const Context& context) {
  const std::string table = dialect.TableSql(probe);
  SPILE_TRY(ExecuteAll(session, dialect.Create(table, "n BIGINT", "A check by spile"), context));
  const Schema schema = arrow::schema({arrow::field("n", arrow::int64())});
  SPILE_ASSIGN(const auto column, FromArrow(arrow::MakeArrayOfNull(arrow::int64(), 1)));
  const auto row = [&](const BatchSink& sink) {
    return sink(arrow::RecordBatch::Make(schema, 1, {column}));
  };
  SPILE_ASSIGN(const Staged staged,
               Staged::Load(session, dialect, probe.schema, schema, {}, row, context));
  return session.Execute(
      Format("INSERT INTO {} SELECT {} FROM {}", table, staged.Value("n"), staged.From()), context);
}

}  // namespace

Status CheckSchema(Session& session, const Dialect& dialect, const std::string& schema,
                   const Context& context) {
  SPILE_ASSIGN(const bool exists, SchemaExists(session, dialect, schema, context));
  const std::string scratch = dialect.Name(sql::TemporaryName());
  const bool undoes = !dialect.traits().ddl_commits;
  // A schema that has to be dropped again must be one that no run can have begun to use.
  const Address probe{exists || undoes ? schema : scratch, scratch};
  const MetadataTable ledger(dialect, probe);
  SPILE_ASSIGN(const bool has_ledger, ledger.Exists(session, context));
  if (has_ledger) SPILE_TRY(ledger.Await(session, context));

  if (undoes) SPILE_TRY(session.Execute("BEGIN", context));
  if (!exists) {
    SPILE_TRY(session.Execute("CREATE SCHEMA " + dialect.SchemaSql(probe.schema), context));
  }
  const Status written = WriteProbe(session, dialect, probe, context);
  if (undoes) return written ? session.Execute("ROLLBACK", context) : written;
  const Status removed =
      session.Execute(exists ? "DROP TABLE IF EXISTS " + dialect.TableSql(probe)
                             : "DROP SCHEMA " + dialect.SchemaSql(scratch) + " CASCADE",
                      {});
  return written ? removed : written;
}

}  // namespace spile::database
