#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "spile/commit/rows.h"
#include "spile/core/credentials.h"
#include "spile/reconcile/comparison.h"
#include "spile/reconcile/expected_digests.h"
#include "spile/reconcile/key_ranges.h"
#include "spile/reconcile/range_schedule.h"
#include "spile/reconcile/table_keys.h"
#include "spile/source/errors.h"
#include "spile/strategy/open_items.h"
#include "spile/table/state_folder.h"

namespace spile {
namespace {

/// One run's comparison of the ranges that are due.
class RangeComparison {
 public:
  RangeComparison(const StagedTable& table, Corrections& corrections, Position& next,
                  const Context& context)
      : table_(table),
        projection_(table.projection),
        corrections_(corrections),
        next_(next),
        coverage_(next.coverage),
        context_(context),
        stage_(ScratchStage(table.job, "comparisons")),
        rows_each_(
            RowsPerRange(table.job.settings, projection_.capabilities(), table.table.rows())) {}

  Status Run(const std::optional<Condition>& dated) {
    if (!RangeFinder::Make(projection_, coverage_.ranges)) coverage_.Collapse(table_.table.rows());
    // Only a table of files shows whether another program has written to it.
    if (table_.table.edited() || !table_.job.destination->HoldsFiles()) coverage_.ForgetDigests();
    SPILE_TRY(TouchRanges(table_, table_.staged.parts, coverage_));
    SPILE_TRY(TouchRanges(table_, corrections_.parts(), coverage_));
    if (!Schedule().AnyDue(rows_each_)) return {};
    SPILE_ASSIGN(keys_, TableKeys::Make(table_, corrections_, context_));
    SPILE_TRY(Choose());
    auto read = ReadChosen();
    if (!read && Declined(read.error()) && coverage_.ranges.size() > 1) {
      // A source may refuse key ranges whatever its metadata says.
      coverage_.Collapse(table_.table.rows());
      chosen_ = Schedule().Choose();
      read = ReadChosen();
    }
    if (!read && read.error().kind != ErrorKind::kData) return std::unexpected(read.error());
    Status compared = read.and_then([&](const Staged& rows) { return Compare(rows, dated); });
    SPILE_TRY(stage_.Discard());
    return compared;
  }

 private:
  RangeSchedule Schedule() const { return {table_.job.settings, coverage_, table_.table.rows()}; }

  bool IsWhole() const { return coverage_.ranges.size() == 1; }

  KeyRange BoundsOf(size_t index) const {
    return {index == 0 ? std::nullopt : coverage_.ranges[index - 1].up_to,
            coverage_.ranges[index].up_to};
  }

  Status Choose() {
    const Capabilities& source = projection_.capabilities();
    if (ComparesWhole(table_, coverage_) || !(source.key_ranges || source.reads_ranges)) {
      coverage_.Collapse(table_.table.rows());
    } else if (NeedsResize()) {
      SPILE_TRY(ResizeRanges(table_, keys_->all(), rows_each_, coverage_, context_));
    }
    if (Schedule().OverBudget()) SPILE_TRY(MarkOpenRanges());
    chosen_ = Schedule().Choose();
    if (!source.digests) return {};
    return ExpectDigests(table_, corrections_, *keys_, chosen_, 2 * rows_each_, coverage_,
                         context_);
  }

  bool NeedsResize() const {
    int64_t counted = 0;
    for (const ComparedRange& range : coverage_.ranges) {
      if (range.digest.empty() && range.rows > 2 * rows_each_) return true;
      counted += range.rows;
    }
    return table_.table.rows() + table_.staged.rows > counted + rows_each_ / 2;
  }

  /// Makes the ranges that hold open items active.
  Status MarkOpenRanges() {
    const auto items =
        RecipeFor(projection_.description(), table_.job.settings.recipes.get()).open_items;
    if (!items) return {};
    const auto bound = OpenItemsCondition(*items, projection_.description());
    const auto open = bound ? projection_.InTable(*bound) : std::nullopt;
    if (!open) return {};
    Scan scan{.columns = keys_->names()};
    AddMissing(scan.columns, ColumnsOf(*open));
    SPILE_ASSIGN(const std::string stored, table_.table.Relation(scan, table_.database, context_));
    const auto mark = [&](std::optional<size_t> range, const KeyColumns& /*keys*/,
                          int64_t /*row*/) {
      if (range) coverage_.ranges[*range].active = true;
    };
    return Visit(Format("(SELECT {} FROM {} WHERE {})", sql::Identifiers(keys_->names()), stored,
                        ToSql(*open)),
                 mark);
  }

  Status Visit(const std::string& keys, const RangeFinder::Visitor& visit) const {
    return RangeFinder::Make(projection_, coverage_.ranges)
        .value()
        .Visit(table_.database, keys, visit, context_);
  }

  /// Stages the source's rows of the chosen ranges, but not of those whose digest still holds. A
  /// read that was cut short carries on while its load does.
  Result<Staged> ReadChosen() const {
    if (chosen_.empty()) return Staged{};
    context_.progress->Step("comparing with the source");
    const bool digests = projection_.capabilities().digests;
    // Blocks of twice the size keep a range in one piece while it grows a little.
    ReadPlan plan{.outcome = table_.plan.outcome,
                  .digest_rows = !digests    ? 0
                                 : IsWhole() ? rows_each_
                                             : 2 * rows_each_};
    int64_t rows = 0;
    for (const size_t index : chosen_) {
      const ComparedRange& range = coverage_.ranges[index];
      if (range.digest.empty()) rows += range.rows;
      PlannedQuery& query = plan.queries.emplace_back();
      query.range = BoundsOf(index);
      query.slices = {{query.range}};
      if (digests && !range.digest.empty()) query.known_digest = {range.rows, range.digest};
    }
    plan.definition = Digest(plan.ToJson());
    plan.outcome.clear();
    const int connections = table_.job.source->Connections();
    SPILE_ASSIGN(const auto saved, SavedPlan(stage_));
    if (saved && saved->definition == plan.definition) {
      return ReadToStage(projection_, *saved, stage_, connections, context_);
    }
    SPILE_TRY(stage_.Discard());
    // Counting each range would cost a source with digests more than reading it.
    if (!digests || (IsWhole() && !plan.queries.front().known_digest)) {
      SPILE_TRY(PlanQueries(projection_, plan.queries, std::nullopt, connections, context_));
    }
    SPILE_TRY(stage_.SavePlan(plan.ToJson()));
    return ReadToStage(projection_, plan, stage_, connections, context_, rows);
  }

  Status Compare(const Staged& read, const std::optional<Condition>& dated) {
    if (chosen_.empty()) return {};
    std::string theirs = Format("(FROM {} LIMIT 0)", keys_->all());
    if (!read.parts.empty()) {
      SPILE_ASSIGN(theirs, PartsRelation(*stage_.parts(), read.parts));
      SPILE_TRY(CorrectValues(theirs, read.sums.get(), dated));
    }
    const size_t parts_before = corrections_.parts().size();
    const int64_t fetched_before = corrections_.fetched();
    const auto swept_before = next_.swept_at;
    SPILE_ASSIGN(const bool complete,
                 table_.job.settings.KeepsHistory() ? true : CorrectDeletes(theirs, read));
    const bool swept = next_.swept_at != swept_before && !IsWhole();
    Record(read, complete);
    // Only what these lookups deleted in the ranges just read agrees with the new digests.
    if (corrections_.fetched() == fetched_before && !swept) return {};
    return TouchRanges(table_, std::span(corrections_.parts()).subspan(parts_before), coverage_);
  }

  /// Stages the source's rows that the table lacks, or holds with other values. A row that this run
  /// writes is staged again, since it may have changed once more.
  Status CorrectValues(const std::string& theirs, sql::RowSums* sums,
                       const std::optional<Condition>& dated) {
    sql::Database& database = table_.database;
    const Names& key = keys_->names();
    const Schema stored = table_.table.schema();
    Comparison comparison{database, theirs, "", key};
    comparison.keeps_versions = table_.job.settings.write == Write::kAppend;
    comparison.source_sums = sums;
    const Names loaded = Except(projection_.TableSchema()->field_names(), key);
    comparison.values = Except(loaded, Except(loaded, stored->field_names()));
    const Rows rows(table_.table, stored, database, context_);
    SPILE_ASSIGN(comparison.copy, IsWhole() ? rows.Stored() : rows.StoredWithKeys(key, theirs));
    if (comparison.keeps_versions && !stored->GetFieldByName(kLoadedAtColumn)) {
      comparison.copy = Format("(SELECT *, NULL AS {} FROM {})", kLoadedAtColumn, comparison.copy);
    }
    SPILE_TRY(comparison.FindOutdated(context_));
    const auto having = [&](const std::string& keys) {
      return Format("FROM {} s SEMI JOIN {} k ON {}", theirs, keys, sql::SameValues("s", "k", key));
    };
    const std::string unseen = keys_->Without("outdated", keys_->written());
    if (dated) {
      // A row that was dated after this run's read is not missed, only new.
      SPILE_ASSIGN(corrections_.missed,
                   database.Integer(
                       Format("SELECT count(*) FROM ({}) WHERE ({}) IS NOT TRUE", having(unseen),
                              ToSql(projection_.InTable(*dated).value_or(AnyOf({})))),
                       context_));
    }
    return corrections_.Upsert(
        database, having(Format("(FROM {} UNION ALL BY NAME FROM {})", unseen, keys_->written())),
        context_);
  }

  /// Removes the rows that the source did not send. Returns false if some are left for later.
  Result<bool> CorrectDeletes(const std::string& theirs, const Staged& read) {
    std::vector<bool> was_read(coverage_.ranges.size());
    int64_t expected = 0;
    for (size_t i = 0; i < chosen_.size(); ++i) {
      was_read[chosen_[i]] = !read.queries[i].unchanged;
      if (was_read[chosen_[i]]) expected += coverage_.ranges[chosen_[i]].rows;
    }
    if (!std::ranges::contains(was_read, true)) return true;
    std::string unsent = keys_->Without(keys_->all(), theirs);
    std::unique_ptr<sql::UnlikeRows> unlike;
    if (IsWhole()) {
      SPILE_ASSIGN(unlike, keys_->Beside(theirs));
      unsent = keys_->Without(unlike->left(), unlike->right());
    }
    std::vector<Key> gone;
    const auto collect = [&](std::optional<size_t> range, const KeyColumns& cells, int64_t row) {
      if (was_read[range.value_or(0)] && std::ssize(gone) <= table_.MaxLookups())
        gone.push_back(cells.At(row));
    };
    if (!IsWhole() || !read.gapless) SPILE_TRY(Visit(unsent, collect));
    const bool too_many = std::ssize(gone) > table_.MaxLookups();
    if (IsWhole() && (read.gapless || too_many)) {
      SPILE_TRY(corrections_.Delete(table_.database, "FROM " + unsent, context_));
      return true;
    }
    // Range by range, a lost authorisation would drain the table without ever passing `max_delete`.
    const bool alarming =
        !IsWhole() && !DeleteLimit{.may_empty = true}.Allows(std::ssize(gone), expected);
    if ((too_many || alarming) && MaySweep(table_, next_, context_)) {
      SPILE_TRY(SweepKeys(table_, corrections_, next_, context_));
      return true;
    }
    // The source may order keys unlike us, and have these in other ranges.
    SPILE_TRY(corrections_.Refetch(gone, context_));
    return !too_many;
  }

  void Record(const Staged& read, bool complete) {
    const Micros now = coverage_.clock.value_or(0);
    std::vector<ComparedRange> ranges;
    size_t query = 0;
    for (size_t index = 0; index < coverage_.ranges.size(); ++index) {
      ComparedRange range = coverage_.ranges[index];
      const bool chosen = query < chosen_.size() && chosen_[query] == index;
      const QueryOutcome* outcome = chosen ? &read.queries[query++] : nullptr;
      if (outcome != nullptr)
        corrections_.compared += outcome->unchanged ? range.rows : outcome->rows;
      if (outcome != nullptr && !outcome->unchanged && complete) {
        ranges.append_range(RangesRead(*outcome, BoundsOf(index), now,
                                       ranges.size() + coverage_.ranges.size() - index));
        continue;
      }
      if (outcome != nullptr && outcome->unchanged) {
        range.compared_at = now;
        range.active = false;
      }
      if (outcome != nullptr && !outcome->unchanged) range.digest.clear();
      ranges.push_back(std::move(range));
    }
    coverage_.ranges = std::move(ranges);
    RecordSpending(coverage_, corrections_.compared, table_.table.rows());
    if (coverage_.ComparedAt() == now) coverage_.backlog = 0;
    if (corrections_.missed == 0) return;
    coverage_.missed += corrections_.missed;
    coverage_.missed_at = now;
    context_.progress->Note(
        Format("comparing found {} changed rows that the watermark or feed had missed, and "
               "corrected them; "
               "the table is compared more often for a while",
               FormatCount(corrections_.missed)));
  }

  const StagedTable& table_;
  const Projection& projection_;
  Corrections& corrections_;
  Position& next_;
  Coverage& coverage_;
  const Context& context_;
  const Stage stage_;
  const int64_t rows_each_;
  std::unique_ptr<TableKeys> keys_;
  std::vector<size_t> chosen_;
};

class RollingRanges final : public Reconciler {
 public:
  explicit RollingRanges(std::optional<Condition> dated) : dated_(std::move(dated)) {}

  Status Reconcile(const StagedTable& table, Corrections& corrections, Position& next,
                   const Context& context) const override {
    SPILE_TRY(RangeComparison(table, corrections, next, context).Run(dated_));
    const Urgency urgency = std::exchange(next.coverage.urgency, Urgency::kScheduled);
    const auto compared_at = next.coverage.ComparedAt();
    if (!table.job.settings.KeepsHistory()) {
      next.deletes_checked_at = std::max(next.deletes_checked_at, compared_at);
    }
    const Micros period = SweepPeriod(table.job.settings.sweep_every, table.table.rows());
    if (compared_at <= next.coverage.clock.value_or(0) - period - 1) {
      context.progress->Note(
          Format("not every row has been compared within `sweep_every`, since `large_rows` allows "
                 "{} a day",
                 FormatCount(table.job.settings.large_rows)));
    } else if (urgency != Urgency::kScheduled && compared_at != next.coverage.clock) {
      context.progress->Note(
          Format("this run could not compare every row, since `large_rows` allows {} a day",
                 FormatCount(table.job.settings.large_rows)));
    }
    return {};
  }

 private:
  std::optional<Condition> dated_;
};

}  // namespace

bool ComparesWhole(const StagedTable& table, const Coverage& coverage) {
  Coverage known = coverage;
  if (known.ranges.empty()) known.Collapse(table.table.rows());
  // A range without a digest gets one from the table's rows.
  const bool by_digests =
      !std::ranges::all_of(known.ranges, &std::string::empty, &ComparedRange::digest) ||
      (table.projection.capabilities().digests && known.ranges.size() > 1 &&
       known.urgency == Urgency::kScheduled);
  return !by_digests && RangeSchedule(table.job.settings, known, table.table.rows()).AllDue() &&
         (!table.IsLarge() || known.urgency == Urgency::kAllNow);
}

std::unique_ptr<Reconciler> RollingComparison(std::optional<Condition> dated) {
  return std::make_unique<RollingRanges>(std::move(dated));
}

}  // namespace spile
