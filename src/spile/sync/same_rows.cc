#include "spile/sync/same_rows.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/commit/write_mode.h"

namespace spile {
namespace {

const struct Keep final : WriteMode {
  Result<WritePlan> Plan(const Load& /*load*/, const Rows& /*rows*/) const override {
    return WritePlan{};
  }
} kKeepRowsMode;

Result<Checksum> ChecksumOfTable(const Table& table, sql::Database& database,
                                 const Context& context) {
  Checksum checksum;
  const auto add = [&](const Batch& batch) {
    return Conform(batch, table.schema()).transform([&](const Batch& rows) {
      checksum.Add(*rows);
    });
  };
  SPILE_ASSIGN(const std::string rows, table.Relation({}, database, context));
  SPILE_TRY(database.Query("FROM " + rows, add, context));
  return checksum;
}

}  // namespace

const WriteMode* const kKeepRows = &kKeepRowsMode;

bool MayKeepRows(const PreparedRun& run) {
  return !run.kind.keeps_position && run.write_mode->Replaces() && !run.options.full &&
         run.table->rows() > 0 && run.position.children.empty();
}

Result<bool> HoldsSameRows(const PreparedRun& run, const Checksum& staged, sql::Database& database,
                           const Context& context) {
  const Table& table = *run.table;
  const std::optional<Checksum>& held = run.position.coverage.held;
  if (!MayKeepRows(run) || staged.rows != table.rows() || held.value_or(staged) != staged ||
      table.overwritten() || !run.schema_changes.empty() ||
      run.stored.key != run.position.source.key ||
      !table.schema()->Equals(*run.projection.StoredSchema())) {
    return false;
  }
  // A database does not show another program's UPDATE.
  if (held && !table.edited() && run.job.destination->HoldsFiles()) return true;
  context.progress->Step("comparing with the table");
  // Writing the rows mends a table that cannot be read.
  const bool same = ChecksumOfTable(table, database, context) == staged;
  SPILE_TRY(context.Check());
  return same;
}

}  // namespace spile
