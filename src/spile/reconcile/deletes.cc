#include "spile/reconcile/deletes.h"

#include <algorithm>

#include "spile/copy/staged_read.h"
#include "spile/copy/table_state.h"
#include "spile/reconcile/narrowing.h"

namespace spile {
namespace {

/// Rows that the table lacks are fetched by key, which only suits so many in one run.
constexpr int64_t kMostRefetched = 50'000;

class Reconciler {
 public:
  Reconciler(const TableJob& job, const Intent& intent, Mends& mends, sql::Database& database,
             const Context& context)
      : job_(job),
        table_(*intent.table),
        keys_(intent.projection.Narrowed()),
        key_(keys_.NamesOf(keys_.key())),
        mends_(mends),
        database_(database),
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

  /// Answers whether counts have settled the matter.
  Result<bool> ByCounts() {
    SourceObject& object = *keys_.object;
    if (!object.RunsExactly(keys_.where)) return false;
    SPILE_ASSIGN(const auto theirs, object.Count(keys_.QueryFor(), context_));
    counted_ = theirs.has_value();
    if (theirs == our_count_) return true;
    if (!theirs || !keys_.description().abilities.key_ranges) return false;
    SPILE_ASSIGN(const auto suspects,
                 Narrow(keys_, ours_, *theirs, job_.source->Connections(), database_, context_));
    if (!suspects || std::ssize(suspects->extra) + std::ssize(suspects->missing) > MostLookups()) {
      return false;
    }
    SPILE_ASSIGN(const int64_t alive, mends_.Refetch(suspects->extra, context_));
    if (alive > 0) return false;  // So the ranges mean something else to the source.
    SPILE_ASSIGN(const int64_t found, mends_.Refetch(suspects->missing, context_));
    if (our_count_ - std::ssize(suspects->extra) + found == *theirs) return true;
    // What remains of the difference is only excused by a source that is still changing.
    SPILE_ASSIGN(const auto now, object.Count(keys_.QueryFor(), context_));
    return now != theirs;
  }

  bool counted() const { return counted_; }

  Status BySweep(const std::string& load_id) {
    mends_.Clear();
    const Stage stage = ScratchStage(job_, "sweeps");
    const auto swept = StageAll(keys_, stage, load_id, job_.source->Connections(), context_);
    if (!swept && swept.error().kind != ErrorKind::kData) return std::unexpected(swept.error());
    const Status mended = swept.and_then([&](const Staged& keys) { return MendFrom(keys, stage); });
    SPILE_TRY(stage.Discard());
    return mended;
  }

 private:
  Status MendFrom(const Staged& swept, const Stage& stage) {
    std::string theirs = Format("FROM ({}) LIMIT 0", ours_);
    if (!swept.parts.empty()) {
      SPILE_ASSIGN(const std::string relation, PartsRelation(*stage.parts(), swept.parts));
      theirs = Select(relation);
    }
    const std::string gone = Except(ours_, theirs);
    // Paging that may pass over a row needs a second witness.
    std::vector<Key> doubtful;
    if (!swept.gapless) {
      SPILE_ASSIGN(doubtful, First(gone, MostLookups() + 1));
    }
    if (!swept.gapless && std::ssize(doubtful) <= MostLookups()) {
      SPILE_TRY(mends_.Refetch(doubtful, context_));
    } else {
      SPILE_TRY(mends_.Delete(database_, gone, context_));
    }
    SPILE_ASSIGN(const auto missing, First(Except(theirs, ours_), kMostRefetched));
    SPILE_TRY(mends_.Refetch(missing, context_));
    if (std::ssize(missing) == kMostRefetched) {
      context_.progress->Note(
          Format("the table lacked {} or more older rows; each run fetches that many, and `spile "
                 "run --full` all of them",
                 Grouped(kMostRefetched)));
    }
    return {};
  }

  /// About where lookups come to cost more requests than a sweep.
  int64_t MostLookups() const { return std::max<int64_t>(400, our_count_ / 250); }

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
  Mends& mends_;
  sql::Database& database_;
  const Context& context_;
  std::string ours_;
  int64_t our_count_ = 0;
  bool counted_ = false;
};

}  // namespace

Status ReconcileKeys(const TableJob& job, const RunOptions& options, const Intent& intent,
                     const std::vector<Part>& staged, const std::string& load_id, Mends& mends,
                     Position& position, sql::Database& database, const Context& context) {
  context.progress->Step("looking for deletes");
  const Micros now = Now();
  const bool large = intent.table->rows() > job.settings.large_rows;
  const bool due = !position.swept_at || now - *position.swept_at >= job.settings.sweep_every;
  Reconciler reconciler(job, intent, mends, database, context);
  SPILE_TRY(reconciler.Prepare(staged));
  // Counts cannot see a delete that a missed insert makes up for; a sweep now and then can.
  bool settled = false;
  if (large || !due) {
    SPILE_ASSIGN(settled, reconciler.ByCounts());
  }
  if (options.swept && !reconciler.counted()) return {};
  if (!settled && large && !due) {
    context.progress->Note(
        Format("deletes will be looked for by a sweep of all keys in {}",
               FormatDuration(*position.swept_at + job.settings.sweep_every - now)));
    return {};
  }
  if (!settled) {
    SPILE_TRY(reconciler.BySweep(load_id));
    position.swept_at = now;
  }
  position.deletes_checked_at = now;
  return {};
}

}  // namespace spile
