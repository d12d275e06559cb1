#include "spile/commit/plan.h"

#include <algorithm>

#include <arrow/type.h>

namespace spile {
namespace {

constexpr int64_t kFewRows = 100;

/// The parts that `others` lacks.
std::vector<Part> Without(std::vector<Part> parts, const std::vector<Part>& others) {
  std::erase_if(parts, [&](const Part& part) {
    return std::ranges::contains(others, part.path, &Part::path);
  });
  return parts;
}

}  // namespace

Result<Plan> PlanCopy(const Load& load, const Rows& rows) {
  const bool replace = load.method != Load::Method::kAppend;
  Plan plan{replace ? Commit::Kind::kReplace : Commit::Kind::kAppend, load.parts};
  plan.counts.inserted = RowsOf(load.parts);
  SPILE_ASSIGN(const bool may_delete, rows.MayDelete(load.parts));
  std::optional<sql::TemporaryTable> repeated;
  std::string staged;
  if (may_delete || load.repeats) {
    SPILE_ASSIGN(staged, rows.Staged(load.parts));
    if (replace && !load.key.empty()) {
      SPILE_ASSIGN(staged, rows.Latest(staged, load.key, repeated.emplace(rows.database())));
    }
    SPILE_ASSIGN(plan.counts.inserted, rows.Count(Upserts(staged)));
  }
  if (load.method == Load::Method::kReplace) {
    plan.counts.deleted = std::max<int64_t>(rows.table().rows() - plan.counts.inserted, 0);
    SPILE_TRY(CheckLoss(load, plan.counts.deleted, rows.table().rows()));
  }
  if (may_delete || plan.counts.inserted < RowsOf(load.parts)) {
    SPILE_ASSIGN(plan.parts, rows.Stage(Upserts(staged), load.key));
  }
  return plan;
}

Names StoredKey(const Load& load, const Renaming& renaming) {
  if (!load.stored.key) return load.key;
  const Names key = renaming.NewNames(*load.stored.key);
  return key.size() == load.stored.key->size() ? key : Names();
}

Names SharedKey(const Load& load, const Renaming& renaming) {
  const auto shared = [&](const std::string& name) {
    return FindField(*load.schema, name) && (!renaming.schema || FindField(*renaming.schema, name));
  };
  for (const Names& key : {StoredKey(load, renaming), load.key}) {
    if (!key.empty() && std::ranges::all_of(key, shared)) return key;
  }
  return {};
}

Result<Names> SharedKeyOfHistory(const Load& load, const Rows& rows) {
  if (load.key.empty() || rows.table().rows() == 0) return load.key;
  Names key = SharedKey(load, rows.renaming());
  if (!key.empty()) return key;
  return Fail(ErrorKind::kData,
              "the stored rows lack the new key ({}), and the source their old one, so nothing was "
              "changed; copy to a table of another name",
              Join(load.key, ", "));
}

Status CheckLoss(const Load& load, int64_t lost, int64_t stored) {
  const bool many = lost == stored || (lost > kFewRows && lost * 10 > stored);
  if (lost == 0 || !many || load.allow_mass_delete) return {};
  return Fail(ErrorKind::kData,
              "the table would lose {} of its {} rows, and a lost authorisation in the source "
              "looks just like that; nothing was changed. If the rows are really gone, run again "
              "with --allow-mass-delete",
              lost == stored ? "all" : Grouped(lost), Grouped(stored));
}

Result<int64_t> CarryOut(const Plan& plan, const Rows& rows, const Names& key,
                         const std::optional<std::string>& position,
                         const std::vector<Part>& given) {
  Table& table = rows.table();
  const bool same_rows =
      RowsOf(plan.parts) == 0 && (plan.kind != Commit::Kind::kReplace || table.rows() == 0);
  // After an overwrite, storing the same position again vouches for the rows.
  const bool idle = same_rows && table.version() && table.schema()->Equals(*rows.schema()) &&
                    !table.overwritten();
  if (idle && table.position() == position && table.CheckDelivered()) {
    DiscardParts(*table.Staging(), given);
    return *table.version();
  }
  // A stored column keeps its letter case.
  Names stored_key;
  for (const std::string& name : key) stored_key.push_back(FindField(*rows.schema(), name)->name());
  auto version = table.Write({plan.kind, rows.schema(), stored_key, plan.parts, position, idle},
                             rows.database(), rows.context());
  if (version) {
    DiscardParts(*table.Staging(), Without(given, plan.parts));
  } else if (version.error().kind != ErrorKind::kOutcomeUnknown) {
    Abandon(plan, rows, given);
  }
  return version;
}

void Abandon(const Plan& plan, const Rows& rows, const std::vector<Part>& given) {
  DiscardParts(*rows.table().Staging(), Without(plan.parts, given));
}

}  // namespace spile
