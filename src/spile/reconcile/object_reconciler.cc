#include <algorithm>
#include <map>
#include <span>

#include "spile/reconcile/table_keys.h"

namespace spile {
namespace {

/// The values that the queries ask for with nothing but equalities, by the columns that hold them.
std::map<Names, std::vector<Key>> ObjectsOf(const ReadPlan& plan) {
  std::map<Names, std::vector<Key>> objects;
  for (const PlannedQuery& query : plan.queries) {
    const Condition& condition = query.condition;
    const bool several = condition.op == Condition::Op::kOr;
    for (const Condition& choice :
         several ? std::span(condition.operands) : std::span(&condition, 1)) {
      const std::vector<Condition> tests = Conjuncts(choice);
      const auto is_equality = [](const Condition& test) {
        return test.op == Condition::Op::kEqual;
      };
      if (tests.empty() || !std::ranges::all_of(tests, is_equality)) continue;
      Key& values = objects[ColumnsOf(choice)].emplace_back();
      for (const Condition& test : tests) values.emplace_back(test.value);
    }
  }
  return objects;
}

class RereadObjects final : public Reconciler {
 public:
  Status Reconcile(const StagedTable& table, Corrections& corrections, Position& /*next*/,
                   const Context& context) const override {
    for (const auto& [source_columns, values] : ObjectsOf(table.plan)) {
      const Names names = table.projection.NamesOf(source_columns);
      const auto columns = SelectColumns(table.projection.TableColumns(), names);
      const auto batch =
          columns.and_then([&](const auto& found) { return BatchOfKeys(found, values); });
      if (!batch) continue;
      const sql::TemporaryTable objects(table.database);
      SPILE_TRY(table.database.Append(objects.name(), *batch, context));
      SPILE_ASSIGN(const auto keys, TableKeys::MakeWritten(table, corrections, context));
      Scan scan{.columns = keys->names(), .key = names, .keys = objects.name()};
      AddMissing(scan.columns, names);
      SPILE_ASSIGN(const std::string stored, table.table.Relation(scan, table.database, context));
      const std::string theirs = Format("(FROM {} s SEMI JOIN {} o ON {})", stored, objects.name(),
                                        sql::SameValues("s", "o", names));
      // More than lookups can confirm are left to the counts and the comparison.
      SPILE_ASSIGN(const auto gone,
                   keys->First(keys->Without(theirs, keys->written()), table.MaxLookups()));
      SPILE_TRY(corrections.Refetch(gone, context));
    }
    return {};
  }
};

}  // namespace

std::unique_ptr<Reconciler> ObjectReconciler() { return std::make_unique<RereadObjects>(); }

}  // namespace spile
