#include <algorithm>

#include "spile/commit/vanished.h"
#include "spile/commit/write_mode.h"

namespace spile {
namespace {

/// Takes the parts as they are, unless they hold deletes or repeat a key.
Result<WritePlan> PlanCopy(Commit::Kind kind, const Load& load, const Rows& rows) {
  WritePlan plan{kind, load.parts, {.inserted = RowsOf(load.parts)}};
  SPILE_ASSIGN(const bool may_delete, rows.MayDelete(load.parts));
  if (!may_delete && !load.repeats) return plan;
  SPILE_ASSIGN(std::string staged, rows.Staged(load.parts));
  sql::TemporaryTable repeated(rows.database());
  if (kind == Commit::Kind::kReplace && !load.key.empty()) {
    SPILE_ASSIGN(staged, rows.Latest(staged, load.key, repeated));
  }
  SPILE_ASSIGN(plan.counts.inserted, rows.Count(Upserts(staged)));
  if (may_delete || plan.counts.inserted < RowsOf(load.parts)) {
    SPILE_ASSIGN(plan.parts, rows.Stage(Upserts(staged), load.key));
  }
  return plan;
}

const struct Append final : WriteMode {
  Result<WritePlan> Plan(const Load& load, const Rows& rows) const override {
    return PlanCopy(Commit::Kind::kAppend, load, rows);
  }
} kAppendMode;

const struct Replace final : WriteMode {
  bool Replaces() const override { return true; }

  Result<WritePlan> Plan(const Load& load, const Rows& rows) const override {
    SPILE_ASSIGN(WritePlan plan, PlanCopy(Commit::Kind::kReplace, load, rows));
    plan.counts.deleted = std::max<int64_t>(rows.table().rows() - plan.counts.inserted, 0);
    return plan;
  }
} kReplaceMode;

const struct Rebuild final : WriteMode {
  bool Replaces() const override { return true; }

  Result<WritePlan> Plan(const Load& load, const Rows& rows) const override {
    Vanished vanished{.schema = rows.renaming().schema};
    SPILE_ASSIGN(const int64_t lost,
                 rows.table().rows() > 0 ? FindVanished(load, rows, vanished) : 0);
    SPILE_ASSIGN(WritePlan plan, PlanCopy(Commit::Kind::kReplace, load, rows));
    plan.counts.deleted = lost;
    plan.vanished = std::move(vanished);
    return plan;
  }
} kRebuildMode;

}  // namespace

const WriteMode* const write_modes::kAppend = &kAppendMode;
const WriteMode* const write_modes::kReplace = &kReplaceMode;
const WriteMode* const write_modes::kRebuild = &kRebuildMode;

}  // namespace spile
