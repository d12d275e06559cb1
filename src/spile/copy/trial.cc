#include "spile/copy/trial.h"

#include <arrow/type.h>

#include "spile/commit/rows.h"

namespace spile {

Result<Selection> PlanTrial(const Projection& projection, int64_t max_rows,
                            const Context& context) {
  Selection selection;
  SPILE_ASSIGN(selection.slices,
               projection.object->Plan(projection.QueryFor(), max_rows, 1, context));
  return selection;
}

Status SettleTrial(const TableSettings& settings, const Intent& intent, Load& load,
                   Position& position, const Context& context) {
  const std::string ended =
      Format("`max_rows` ended the read at {} rows", Grouped(*settings.max_rows));
  if (!settings.KeepsHistory()) {
    const int64_t stored = intent.table->rows();
    if (stored > intent.position.cut_at.value_or(0) && !load.allow_mass_delete) {
      return Fail(ErrorKind::kData,
                  "{}, which would replace the table's {}; remove `max_rows`, make the trial under "
                  "another name, or pass --allow-mass-delete",
                  ended, Grouped(stored));
    }
    load.method = Load::Method::kReplace;
    load.allow_mass_delete = true;
  } else if (intent.table->rows() > 0) {
    // The rows that it did not reach still lack their values of new columns.
    const Names filled = Except(intent.table->schema()->field_names(), load.stored.unfilled);
    position.awaiting_backfill = Except(intent.projection.TableSchema()->field_names(), filled);
  }
  position.cut_at = settings.max_rows;
  position.deletes_checked_at = position.swept_at = std::nullopt;
  context.progress->Note(ended + ", so the table is no whole copy");
  return {};
}

}  // namespace spile
