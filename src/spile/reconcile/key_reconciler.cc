#include <algorithm>

#include "spile/commit/rows.h"
#include "spile/read/staged_read.h"
#include "spile/reconcile/bisection.h"
#include "spile/reconcile/reconciler.h"
#include "spile/table/state_folder.h"

namespace spile {
namespace {

/// Rows that the table lacks are fetched by key, which only suits so many in one run.
constexpr int64_t kMaxRefetched = 50'000;

/// Compares the keys of one table with its source's.
class KeyComparison {
 public:
  KeyComparison(const StagedTable& staged, Corrections& corrections, const Context& context)
      : job_(staged.job),
        table_(staged.table),
        keys_(staged.projection.Narrowed()),
        key_(keys_.NamesOf(keys_.key())),
        corrections_(corrections),
        database_(staged.database),
        context_(context) {}

  /// Works out which keys the table is going to have.
  Status Prepare(const std::vector<Part>& staged) {
    SPILE_ASSIGN(const std::string stored, table_.Relation({.columns = key_}, database_, context_));
    ours_ = Select(stored);
    our_count_ = table_.rows();
    if (staged.empty()) return {};
    SPILE_ASSIGN(const std::string read, PartsRelation(*table_.Staging(), staged));
    SPILE_TRY(database_.Execute(
        Format("CREATE OR REPLACE TEMP TABLE new_keys AS SELECT DISTINCT * FROM ({})",
               Except(Select(read), ours_)),
        context_));
    SPILE_ASSIGN(const int64_t added, database_.Integer("SELECT count(*) FROM new_keys", context_));
    our_count_ += added;
    ours_ += " UNION ALL FROM new_keys";
    return {};
  }

  /// Returns whether counts were enough to find the differences.
  Result<bool> ByCounts() {
    SourceObject& object = *keys_.object;
    if (!object.CanPushDownExactly(keys_.where)) return false;
    SPILE_ASSIGN(const auto theirs, object.Count(keys_.QueryFor(), context_));
    counted_ = theirs.has_value();
    if (theirs == our_count_) return true;
    if (!theirs || !keys_.description().capabilities.key_ranges) return false;
    SPILE_ASSIGN(const auto diff, BisectRanges(keys_, ours_, *theirs, job_.source->Connections(),
                                               database_, context_));
    if (!diff || std::ssize(diff->extra) + std::ssize(diff->missing) > MaxLookups()) {
      return false;
    }
    SPILE_ASSIGN(const int64_t alive, corrections_.Refetch(diff->extra, context_));
    if (alive > 0) return false;  // So the ranges mean something else to the source.
    SPILE_ASSIGN(const int64_t found, corrections_.Refetch(diff->missing, context_));
    if (our_count_ - std::ssize(diff->extra) + found == *theirs) return true;
    // What remains of the difference is only excused by a source that is still changing.
    SPILE_ASSIGN(const auto now, object.Count(keys_.QueryFor(), context_));
    return now != theirs;
  }

  bool counted() const { return counted_; }

  Status BySweep(const std::string& load_id) {
    corrections_.Clear();
    const Stage stage = ScratchStage(job_, "sweeps");
    const auto swept = StageAll(keys_, stage, load_id, job_.source->Connections(), context_);
    if (!swept && swept.error().kind != ErrorKind::kData) return std::unexpected(swept.error());
    const Status corrected =
        swept.and_then([&](const Staged& keys) { return CorrectFrom(keys, stage); });
    SPILE_TRY(stage.Discard());
    return corrected;
  }

 private:
  Status CorrectFrom(const Staged& swept, const Stage& stage) {
    std::string theirs = Format("FROM ({}) LIMIT 0", ours_);
    if (!swept.parts.empty()) {
      SPILE_ASSIGN(const std::string relation, PartsRelation(*stage.parts(), swept.parts));
      theirs = Select(relation);
    }
    const std::string gone = Except(ours_, theirs);
    // If the paging may pass over a row, a lookup must confirm each delete.
    std::vector<Key> doubtful;
    if (!swept.gapless) {
      SPILE_ASSIGN(doubtful, First(gone, MaxLookups() + 1));
    }
    if (!swept.gapless && std::ssize(doubtful) <= MaxLookups()) {
      SPILE_TRY(corrections_.Refetch(doubtful, context_));
    } else {
      SPILE_TRY(corrections_.Delete(database_, gone, context_));
    }
    SPILE_ASSIGN(const auto missing, First(Except(theirs, ours_), kMaxRefetched));
    SPILE_TRY(corrections_.Refetch(missing, context_));
    if (std::ssize(missing) == kMaxRefetched) {
      context_.progress->Note(
          Format("the table lacked {} or more older rows; each run fetches that many, and `spile "
                 "run --full` all of them",
                 FormatCount(kMaxRefetched)));
    }
    return {};
  }

  /// About where lookups come to cost more requests than a sweep.
  int64_t MaxLookups() const { return std::max<int64_t>(400, our_count_ / 250); }

  std::string Select(const std::string& relation) const {
    return Format("SELECT {} FROM {}", sql::Identifiers(key_), relation);
  }

  std::string Except(const std::string& left, const std::string& right) const {
    return Format("SELECT l.* FROM ({}) l ANTI JOIN ({}) r ON {}", left, right,
                  sql::SameValues("l", "r", key_));
  }

  Result<std::vector<Key>> First(const std::string& select, int64_t limit) {
    return database_.Rows(Format("FROM ({}) ORDER BY ALL LIMIT {}", select, limit), context_);
  }

  const TableJob& job_;
  const Table& table_;
  const Projection keys_;
  const Names key_;
  Corrections& corrections_;
  sql::Database& database_;
  const Context& context_;
  std::string ours_;
  int64_t our_count_ = 0;
  bool counted_ = false;
};

class KeySearch final : public Reconciler {
 public:
  explicit KeySearch(bool needs_count) : needs_count_(needs_count) {}

  Status Reconcile(const StagedTable& table, Corrections& corrections, Position& next,
                   const Context& context) const override {
    context.progress->Step("looking for deletes");
    const TableSettings& settings = table.job.settings;
    const Micros now = context.clock->Now();
    const bool large = table.table.rows() > settings.large_rows;
    const bool due = !next.swept_at || now - *next.swept_at >= settings.sweep_every;
    KeyComparison keys(table, corrections, context);
    SPILE_TRY(keys.Prepare(table.staged));
    // Counts cannot see a delete that a missed insert makes up for; a sweep now and then can.
    SPILE_ASSIGN(const bool settled, large || !due ? keys.ByCounts() : false);
    if (needs_count_ && !keys.counted()) return {};
    if (!settled && large && !due) {
      context.progress->Note(Format("deletes will be looked for by a sweep of all keys in {}",
                                    FormatDuration(*next.swept_at + settings.sweep_every - now)));
      return {};
    }
    if (!settled) {
      SPILE_TRY(keys.BySweep(table.load_id));
      next.swept_at = now;
    }
    next.deletes_checked_at = now;
    return {};
  }

 private:
  bool needs_count_;
};

}  // namespace

std::unique_ptr<Reconciler> KeyReconciler(bool needs_count) {
  return std::make_unique<KeySearch>(needs_count);
}

}  // namespace spile
