#include "spile/model/increment.h"

#include <algorithm>
#include <list>
#include <ranges>

#include <arrow/type.h>

#include "spile/destination/versioned_table.h"
#include "spile/model/amounts.h"
#include "spile/model/changed_rows.h"
#include "spile/model/checks.h"
#include "spile/model/dependencies.h"
#include "spile/model/plan/partitioning.h"
#include "spile/model/plan/sums.h"
#include "spile/model/stored_versions.h"
#include "spile/model/table_sql.h"

namespace spile::model {
namespace {

/// Above this share of the inputs' rows, changes are not worth following.
constexpr int64_t kChangedRowsDivisor = 5;

/// Under a collation, values that differ can be the same key. The plan does not show one.
bool Collates(const TableSpec& table) {
  bool collates = false;
  ForEachSql(table, [&](const std::string& sql) {
    collates = collates || Lower(sql).contains("collate");
  });
  return collates;
}

std::string ValueSql(std::string_view row, const plan::Reading& reading) {
  std::string value = Format("{}.{}", row, sql::Identifier(reading.field));
  for (const std::string& type : reading.casts) value = Format("TRY_CAST({} AS {})", value, type);
  return value;
}

/// The values of `readings` in the `rows` of a source, each named by its number.
std::string ValuesIn(const std::string& rows, const plan::Readings& readings) {
  const auto item = [](const auto& value) {
    return Format("{} AS v{}", ValueSql("s", value.second), value.first);
  };
  return Format("(SELECT {} FROM {} s)", JoinEach(readings, ", ", item), rows);
}

/// The condition that a row `s` has those values of a row `k` that `wanted` numbers.
std::string SameAs(const plan::Readings& readings, const plan::Readings& wanted) {
  return JoinEach(std::views::keys(wanted), " AND ", [&](size_t number) {
    return Format("{} = k.v{}", ValueSql("s", readings.at(number)), number);
  });
}

/// A scan for the rows whose `readings` may have the `wanted` values of a row in the table
/// `values`.
Scan ScanFor(const arrow::Schema& schema, const Names& columns, const plan::Readings& readings,
             const plan::Readings& wanted, const std::string& values) {
  Scan scan{.columns = columns};
  Names items;
  for (const size_t number : std::views::keys(wanted)) {
    const auto& [field, casts] = readings.at(number);
    const bool is_spelt = casts.size() == 1 && casts[0].contains("INT") &&
                          FindField(schema, field)->type()->id() == arrow::Type::STRING;
    if (Contains(scan.key, field) || Contains(scan.spelt_key, field)) continue;
    if (!casts.empty() && !is_spelt) continue;
    (is_spelt ? scan.spelt_key : scan.key).push_back(field);
    items.push_back(Format("v{} AS {}", number, sql::Identifier(field)));
  }
  scan.sparse = !items.empty();
  if (scan.sparse) scan.keys = Format("(SELECT {} FROM {})", Join(items, ", "), values);
  return scan;
}

}  // namespace

/// Each step returns whether following the changes is still possible and worth it.
class IncrementFinder {
 public:
  IncrementFinder(const Query& query, const Rows& stored, Increment& increment)
      : query_(query), stored_(stored), increment_(increment) {}

  Result<bool> Find(const BuildRecord& last, const BuildRecord& now) {
    int64_t input_rows = 0;
    for (const std::string& source : std::views::keys(query_.fields())) {
      if (!now.inputs.contains(source)) return false;
      SPILE_ASSIGN(const Input* const input, session_.Source(source, context_));
      input_rows += input->rows().value_or(0);
    }
    if (input_rows < kFewRows || Collates(query_.table())) return false;
    budget_ = input_rows / kChangedRowsDivisor;
    SPILE_ASSIGN(const plan::Plan plan, PlanOfQuery());
    const std::vector<size_t> key = KeyIn(plan);
    if (key.empty()) return false;
    const auto partitioning = plan::Partition(plan, key);
    const bool adds_up = AddsUp(plan, key);
    if (!partitioning && !adds_up) budget_ = 0;
    SPILE_ASSIGN(const bool found, FindChanges(last, now));
    if (!found) return false;
    if (changes_.empty()) return KeepAllRows(key);
    if (adds_up && changes_.begin()->second->are_additions()) {
      return AddToSums(key);
    }
    if (!partitioning) return false;
    partitioning_ = *partitioning;
    for (const plan::Scan& scan : partitioning_.scans) {
      if (!changes_.contains(scan.source)) continue;
      SPILE_ASSIGN(const bool traced, Trace(scan, changes_[scan.source]->rows()));
      if (!traced) return false;
    }
    SPILE_ASSIGN(const bool listed, ListPartitions(partitioning_.columns));
    return listed ? ComputeRows() : false;
  }

 private:
  Result<plan::Plan> PlanOfQuery() {
    if (query_.plan()) return *query_.plan();
    const std::string select = query_.Select();
    const auto sources = std::ranges::to<Names>(std::views::keys(query_.fields()));
    SPILE_ASSIGN(sql::Database* const shapes, session_.Shapes(select, sources, context_));
    return plan::ReadPlan(select, FactsOf(session_, context_), *shapes);
  }

  /// Partitions by part of the key cannot share a key, so the new rows can be checked alone.
  std::vector<size_t> KeyIn(const plan::Plan& plan) const {
    std::vector<size_t> key;
    for (const auto& [index, column] : std::views::enumerate(query_.columns())) {
      const bool in_key = Except({column.spec->name}, query_.table().key).empty();
      const bool in_plan = !query_.plan() || column.conversion.IsNone();
      if (in_key && in_plan && std::cmp_less(index, plan.root->columns.size()))
        key.push_back(index);
    }
    return key;
  }

  /// Whether the table has one source, and just its key and sums that are stored as the query gives
  /// them. A database would not show that another program has changed one.
  bool AddsUp(const plan::Plan& plan, const std::vector<size_t>& key) const {
    const auto is_as_given = [](const QueryColumn& column) {
      return column.spec->type.empty() || column.conversion.IsNone();
    };
    return VersionedTable::Of(AsStored(stored_.table())) != nullptr &&
           query_.fields().size() == 1 && plan::GroupsOfSums(plan) == key &&
           key.size() == query_.table().key.size() &&
           plan.root->columns.size() == query_.columns().size() &&
           std::ranges::all_of(query_.columns(), is_as_given);
  }

  Result<bool> FindChanges(const BuildRecord& last, const BuildRecord& now) {
    for (const auto& [source, version] : now.inputs) {
      const InputVersion& earlier = last.inputs.at(source);
      if (earlier.fingerprint == version.fingerprint) continue;
      if (Contains(function_sources_, source)) return false;
      if (!query_.fields().contains(source)) continue;  // It is the other table of a relationship.
      SPILE_ASSIGN(auto changed, ChangedRows::Find(session_, source, query_.fields().at(source),
                                                   earlier, budget_, context_));
      if (!changed) return false;
      budget_ -= changed->count();
      if (changed->count() > 0) changes_[source] = std::move(changed);
    }
    return true;
  }

  Result<bool> KeepAllRows(const std::vector<size_t>& key) {
    SPILE_TRY(ListPartitions(key));
    SPILE_TRY(increment_.rows_.Fill("FROM " + increment_.replaced(), context_));
    return true;
  }

  /// Runs the query on the added rows alone, and adds its sums to the stored ones.
  Result<bool> AddToSums(const std::vector<size_t>& key) {
    const auto& [source, added] = *changes_.begin();
    sql::TemporaryTable sums(database_);
    SPILE_TRY(
        WithViews({{source, added->rows()}}, [&] { return sums.Fill(query_.Select(), context_); }));
    touched_.push_back(ValuesIn(sums.name(), InResult(key)));
    SPILE_ASSIGN(const bool listed, ListPartitions(key));
    if (!listed) return false;
    Names items;
    for (const auto& [index, column] : std::views::enumerate(query_.columns())) {
      const std::string name = sql::Identifier(column.spec->name);
      items.push_back(std::ranges::contains(key, static_cast<size_t>(index))
                          ? name
                          : Format("sum({0})::{1} AS {0}", name, sql::TypeSql(*column.type)));
    }
    SPILE_TRY(
        increment_.rows_.Fill(Format("SELECT {} FROM (FROM {} UNION ALL FROM {}) GROUP BY ALL",
                                     Join(items, ", "), increment_.replaced(), sums.name()),
                              context_));
    return true;
  }

  /// The rows of a source whose `readings` have the `wanted` values of a row in the table `values`.
  Result<std::string> RowsWith(const std::string& source, const plan::Readings& readings,
                               const plan::Readings& wanted, const std::string& values) {
    SPILE_ASSIGN(Input* const input, session_.Source(source, context_));
    SPILE_ASSIGN(const Schema schema, session_.Columns(source, context_));
    const Scan scan = ScanFor(*schema, query_.fields().at(source), readings, wanted, values);
    SPILE_ASSIGN(const std::string rows, input->Search(scan, database_, context_));
    return Format("(FROM {} s SEMI JOIN {} k ON {})", rows, values, SameAs(readings, wanted));
  }

  /// Notes the partitions that some `rows` of a scan bear on.
  Result<bool> Trace(const plan::Scan& scan, const std::string& rows) {
    if (scan.partition.size() == partitioning_.columns.size()) {
      touched_.push_back(ValuesIn(rows, scan.partition));
      return true;
    }
    if (scan.partners.empty()) return false;
    sql::TemporaryTable& links = links_.emplace_back(database_);
    SPILE_TRY(links.Fill("SELECT DISTINCT * FROM " + ValuesIn(rows, scan.link), context_));
    for (const auto& [number, readings] : scan.partners) {
      const plan::Scan& partner = partitioning_.scans[number];
      SPILE_ASSIGN(const std::string linked,
                   RowsWith(partner.source, readings, scan.link, links.name()));
      SPILE_ASSIGN(const bool traced, Trace(partner, linked));
      if (!traced) return false;
    }
    return true;
  }

  plan::Readings InResult(const std::vector<size_t>& columns) const {
    plan::Readings readings;
    for (const size_t index : columns) readings[index] = {query_.columns()[index].spec->name};
    return readings;
  }

  /// Lists the partitions by `columns` of the result, and fetches their stored rows.
  Result<bool> ListPartitions(const std::vector<size_t>& columns) {
    const plan::Readings in_result = InResult(columns);
    increment_.in_result_ = SameAs(in_result, in_result);
    const auto null = [&](size_t index) {
      return Format("NULL::{} AS v{}", sql::TypeSql(*query_.columns()[index].type), index);
    };
    touched_.push_back(Format("(SELECT {} LIMIT 0)", JoinEach(columns, ", ", null)));
    SPILE_TRY(increment_.partitions_.Fill(
        Format("SELECT DISTINCT * FROM ({})", Join(touched_, " UNION ALL ")), context_));
    const std::string& partitions = increment_.partitions_.name();
    SPILE_ASSIGN(const auto counts,
                 query_.Rows(Format("SELECT count(*), count(COLUMNS(*)) FROM {}", partitions)));
    const bool has_nulls = std::ranges::count(counts[0], counts[0][0]) < std::ssize(counts[0]);
    if (has_nulls || *ParseInteger(*counts[0][0]) > budget_) return false;
    SPILE_ASSIGN(const std::string stored,
                 stored_.Stored(ScanFor(*stored_.schema(), {}, in_result, in_result, partitions)));
    SPILE_TRY(increment_.replaced_.Fill(increment_.Within(stored), context_));
    return true;
  }

  /// By source, what all of its scans tell of a row's partition.
  std::map<std::string, plan::Readings> CommonReadings() const {
    std::map<std::string, plan::Readings> common;
    for (const plan::Scan& scan : partitioning_.scans) {
      std::erase_if(
          common.try_emplace(scan.source, scan.partition).first->second,
          [&](const auto& value) { return !std::ranges::contains(scan.partition, value); });
    }
    std::erase_if(common, [](const auto& source) { return source.second.empty(); });
    return common;
  }

  /// Runs the query on views that leave out the rows of other partitions.
  Result<bool> ComputeRows() {
    std::map<std::string, std::string> narrowed;
    for (const auto& [source, readings] : CommonReadings()) {
      SPILE_ASSIGN(const Input* const input, session_.Source(source, context_));
      // A small source needs it only so that the join checks see no more than the others show.
      if (query_.plan() && input->rows().value_or(kFewRows) < kFewRows) continue;
      SPILE_ASSIGN(narrowed[source],
                   RowsWith(source, readings, readings, increment_.partitions_.name()));
    }
    Diagnostics faults(query_.table());
    SPILE_TRY(WithViews(narrowed, [&]() -> Status {
      SPILE_TRY(CheckJoins(query_, Depth::kErrors, faults));
      if (faults.errors() > 0) return {};
      return increment_.rows_.Fill(increment_.Within("(" + query_.Select() + "\n)"), context_);
    }));
    return faults.errors() == 0;
  }

  /// Does `work` while the views of some sources show only the `narrowed` rows.
  Status WithViews(const std::map<std::string, std::string>& narrowed,
                   const std::function<Status()>& work) {
    Status done = [&]() -> Status {
      for (const auto& [source, fields] : query_.fields()) {
        SPILE_TRY(narrowed.contains(source)
                      ? session_.Narrow(source, fields, narrowed.at(source), context_)
                      : session_.View(source, fields, context_).transform([](const auto&) {}));
      }
      return work();
    }();
    SPILE_TRY(session_.EndNarrowing());
    return done;
  }

  const Query& query_;
  const Rows& stored_;
  Increment& increment_;
  Session& session_ = query_.session();
  sql::Database& database_ = session_.database();
  const Context& context_ = query_.context();

  /// The plan does not show how functions use these.
  const Names function_sources_ =
      FunctionSources(session_.model(), query_.table(), session_.known());

  plan::Partitioning partitioning_;
  int64_t budget_ = 0;  ///< For changed rows and partitions.
  std::map<std::string, std::unique_ptr<ChangedRows>> changes_;  ///< By source.
  std::list<sql::TemporaryTable> links_;
  Names touched_;  ///< Queries for partitions.
};

std::unique_ptr<Increment> Increment::Compute(const Query& query, const Rows& stored,
                                              const BuildRecord& last, const BuildRecord& now) {
  auto increment = std::make_unique<Increment>(query.session().database());
  const bool found = IncrementFinder(query, stored, *increment).Find(last, now).value_or(false);
  return found ? std::move(increment) : nullptr;
}

}  // namespace spile::model
